#include "gpu/detect/machine.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "gpu/detect/probe.h"
#include "gpu/detect/selection.h"
#include <algorithm>

namespace rwheel::gpu {

Device Device::of(const Catalogue& catalogue, const std::string& vendor, const std::string& target) {
    const Vendor* maker = catalogue.vendor(vendor);
    const Architecture* known = catalogue.architecture(target);
    return {.name = fmt::format("{} {}", maker ? maker->title : vendor, known ? known->products : "GPU"),
            .vendor = vendor,
            .target = target};
}

std::string Device::to_string() const {
    return target.empty() ? name : fmt::format("{} ({})", name, target);
}

std::vector<Device> Machine::selected() const {
    std::vector<Device> found = devices;
    std::erase_if(found, [](const Device& device) { return !device.selected; });
    return found;
}

bool Machine::has_any(const std::vector<std::string>& targets) const {
    return std::ranges::any_of(
        devices, [&](const Device& device) { return device.selected && base::has(targets, device.target); });
}

std::string Machine::fingerprint() const {
    return fmt::format("{}; {}; {}; {}", base::join(devices, ", "), base::join(selected(), ", "),
                       nvidia_driver ? nvidia_driver->to_string() : "", base::join(warnings, ", "));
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
        machine.driver_is_given = true;
    }
    select_devices(catalogue, machine, options.system, base::variable);
    return machine;
}

} // namespace rwheel::gpu
