#include "env/mask/override_guard.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "env/mask/mask_hook.h"
#include "gpu/detect/selection.h"

#include <algorithm>

namespace rwheel::env {

base::Path OverrideGuard::file_in(const base::Path& site) {
    return site / mask_hook_package / "override.json";
}

std::optional<OverrideGuard> OverrideGuard::written_in(const base::Path& site) {
    const base::Json json = base::read_json_or_null(file_in(site));
    const OverrideGuard guard{json["variable"].text(), json["torch"].text(), json["kernels"].texts()};
    return guard.torch.empty() ? std::nullopt : std::optional(guard);
}

std::optional<OverrideGuard> OverrideGuard::in_force(const base::Path& site) {
    const auto guard = written_in(site);
    return guard && base::is_directory(site / base::to_path(guard->torch)) ? guard : std::nullopt;
}

bool OverrideGuard::drops_override_on(const gpu::Machine& machine) const {
    const std::string target = gpu::target_of_override(machine.readings->variable(variable).value_or(""));
    return !target.empty() && !base::has(kernels, target) && base::variable("RWHEEL_GPU_OVERRIDE") != "keep" &&
           std::ranges::any_of(machine.devices, [&](const gpu::Device& it) { return base::has(kernels, it.target); });
}

base::Json OverrideGuard::to_json() const {
    return base::Json::Object{{"variable", variable}, {"torch", torch}, {"kernels", base::Json::array_of(kernels)}};
}

} // namespace rwheel::env
