#include "ops/backend/job.h"

#include "ops/backend/names.h"

namespace rwheel::ops::backend {

Job::Job(const Context& given_context, Request given_request, const EnvironmentState& surroundings)
    : context(given_context), catalogue(context.catalogue()), around(surroundings), system(around.target.platform().os),
      request(std::move(given_request)), wishes(Wishes::read(catalogue, request, around.target)),
      current(Current::read(catalogue, around)) {
    if (!request.gpu.empty()) {
        gpu_spec = gpu::GpuSpec::parse(request.gpu, catalogue).value();
    } else if (const auto remembered = gpu::GpuSpec::parse(current.memory.gpu, catalogue);
               remembered && remembered->kind == gpu::GpuSpec::Kind::Targets) {
        gpu_spec = *remembered;
    }
}

Job Job::with(Request edited) const {
    Job job(context, std::move(edited), around);
    job.hoisted = hoisted;
    return job;
}

bool Job::is_held(const spec::PackageName& name) const {
    const auto& holds = around.state.holds;
    const bool with_torch = current.torch && holds.contains(torch_name()) && catalogue.is_exclusive(name);
    return (with_torch || holds.contains(name)) && around.installed.find(name);
}

bool Job::upgrades_torch() const {
    return request.upgrade.contains(torch_name()) ||
           (request.upgrade_requested && wishes.about(torch_name()).required && !is_held(torch_name()));
}

} // namespace rwheel::ops::backend
