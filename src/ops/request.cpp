#include "ops/request.h"

#include "backend/decide/installed_torch.h"
#include "base/text/format.h"
#include "gpu/gpu_spec.h"
#include "gpu/ranking.h"

namespace rwheel::ops {

gpu::Hardware hardware_for(const Context& context, const std::string& gpu, spec::Os system, bool may_detect) {
    using Kind = gpu::GpuSpec::Kind;
    const gpu::GpuSpec named = gpu.empty() ? gpu::GpuSpec() : gpu::GpuSpec::parse(gpu, context.catalogue()).value();
    if (named.kind == Kind::Targets) {
        return gpu::hardware_of(context.catalogue(), named.targets, context.options().detect.nvidia_driver);
    }
    const gpu::Hardware here = named.kind == Kind::Auto && may_detect
                                   ? gpu::hardware_of(context.catalogue(), context.machine())
                                   : gpu::Hardware();
    return gpu::is_served(context.catalogue(), here, system) ? here : gpu::Hardware();
}

std::function<std::vector<std::string>()> cards_for(const Context& context, const catalogue::Situation& build,
                                                    const std::string& gpu) {
    return [context, targets = build.targets, gpu] {
        const std::string named = gpu == backend::default_gpu ? "" : gpu;
        return gpu::preferred_targets(
            context.catalogue(),
            targets.empty() ? hardware_for(context, named, context.options().detect.system).targets : targets);
    };
}

void report(const backend::Message& message, base::Reporter& reporter) {
    message.is_warning ? reporter.warning(message.text) : reporter.note(message.text);
}

base::Error unsupported_setting(std::string_view origin) {
    return base::unsupported(fmt::format("rwheel does not support {}, which would change the result", origin),
                             "remove that setting, or add --isolated to do without all of pip's and uv's settings");
}

} // namespace rwheel::ops
