#include "gpu/machine.h"

#include "base/files.h"
#include "base/format.h"
#include "base/system.h"
#include "gpu/probe.h"
#include "gpu/selection.h"

#include <algorithm>

namespace rwheel::gpu {

std::string Device::to_string() const {
    return target.empty() ? name : fmt::format("{} ({})", name, target);
}

std::vector<Device> Machine::selected() const {
    std::vector<Device> found = devices;
    std::erase_if(found, [](const Device& device) { return !device.selected; });
    return found;
}

std::string Machine::fingerprint() const {
    return fmt::format("{}; {}", base::join(selected(), ", "), nvidia_driver ? nvidia_driver->to_string() : "");
}

Machine detect_machine(const Catalogue& catalogue, const DetectOptions& options) {
    if (options.sysroot && !base::is_directory(*options.sysroot)) {
        throw base::bad_input(
            fmt::format("RWHEEL_SYSROOT names `{}`, which is not a folder", base::to_text(*options.sysroot)),
            "unset it to detect this machine's GPUs");
    }
    Machine machine =
        options.sysroot ? read_sysfs(catalogue, *options.sysroot) : probe_system(catalogue, options.ask_drivers);
    if (options.nvidia_driver) {
        machine.nvidia_driver = options.nvidia_driver;
    }
    select_devices(catalogue, machine, base::variable);

    const auto is_used_amd = [](const Device& device) { return device.selected && device.vendor == "amd"; };
    if (base::variable("HSA_OVERRIDE_GFX_VERSION") && std::ranges::any_of(machine.devices, is_used_amd)) {
        machine.warnings.emplace_back("HSA_OVERRIDE_GFX_VERSION makes ROCm ask for another GPU's kernels, which builds "
                                      "for this GPU lack; unset it");
    }
    return machine;
}

} // namespace rwheel::gpu
