#include "ops/backend/hardware.h"

namespace rwheel::ops::backend {
namespace {

gpu::Hardware named(const Job& job, const std::vector<std::string>& targets) {
    const gpu::DetectOptions& options = job.context.options().detect;
    gpu::Hardware hardware = gpu::hardware_of(job.catalogue, targets, options.nvidia_driver);
    if (hardware.runtime == gpu::Runtime::Cuda && !hardware.driver) {
        // This machine's driver counts only if the cards are this machine's too.
        const gpu::Hardware here = gpu::hardware_of(job.catalogue, job.context.machine_at_a_glance());
        hardware.driver = here.targets == targets ? here.driver : std::nullopt;
    }
    return hardware;
}

} // namespace

gpu::Hardware hardware_for(const Job& job, const gpu::GpuSpec& spec) {
    if (spec.kind == gpu::GpuSpec::Kind::Targets) {
        return named(job, spec.targets);
    }
    const Current& current = job.current;
    if (current.torch && !job.upgrades_torch()) {
        const gpu::Machine& seen = job.context.machine_at_a_glance();
        gpu::Hardware hardware = gpu::hardware_of(job.catalogue, seen);
        // Under WSL2 files show nothing, but a driver has been asked before.
        if (seen.devices.empty() && current.memory.gpu == spec.to_string()) {
            hardware = named(job, current.memory.targets);
        }
        const bool is_known = !hardware.targets.empty() || current.memory.gpu == spec.to_string();
        if (is_known && !current.check(job.catalogue, hardware, job.system)) {
            return hardware;
        }
    }
    return gpu::hardware_of(job.catalogue, job.context.machine());
}

gpu::Hardware hardware_on(const Job& job, gpu::Runtime runtime) {
    const Current& current = job.current;
    for (const auto* targets : {&job.wishes.device_targets, &current.memory.targets, &current.device_targets}) {
        if (gpu::Hardware hardware = named(job, *targets); hardware.runtime == runtime) {
            return hardware;
        }
    }
    const bool may_stay = current.torch && current.runtime() == runtime;
    const gpu::Hardware here =
        gpu::hardware_of(job.catalogue, may_stay ? job.context.machine_at_a_glance() : job.context.machine());
    return here.runtime == runtime ? here : gpu::Hardware{.runtime = runtime};
}

} // namespace rwheel::ops::backend
