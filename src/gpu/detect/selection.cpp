#include "gpu/detect/selection.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/ranking.h"

#include <algorithm>

namespace rwheel::gpu {
namespace {

/// A mask lists positions or the starts of UUIDs. As in the runtimes, it ends at the first entry that is neither.
std::vector<Device*> apply_mask(const std::vector<Device*>& devices, std::string_view mask) {
    std::vector<Device*> visible;
    for (const std::string_view field : base::split(mask, ',')) {
        const std::string entry = base::to_lower(base::trim(field));
        if (entry.starts_with("mig-")) {
            return devices;
        }
        // Intel writes a tile of a device as `0.1`.
        const auto position = base::parse_unsigned(entry.substr(0, entry.find('.')));
        const auto named = std::ranges::find_if(devices, [&](const Device* device) {
            return entry.starts_with("gpu-") && base::to_lower(device->uuid).starts_with(entry);
        });
        if (position && *position < devices.size()) {
            visible.push_back(devices[*position]);
        } else if (named != devices.end()) {
            visible.push_back(*named);
        } else {
            break;
        }
    }
    return visible;
}

void hide_masked(const Vendor& vendor, Machine& machine, const VariableLookup& variable) {
    std::vector<Device*> visible;
    for (Device& device : machine.devices) {
        if (device.vendor == vendor.name) {
            visible.push_back(&device);
        }
    }
    for (const std::vector<std::string>& names : vendor.masks) {
        const auto name = std::ranges::find_if(names, [&](const std::string& it) { return variable(it).has_value(); });
        if (name == names.end()) {
            continue;
        }
        const std::vector<Device*> left = apply_mask(visible, *variable(*name));
        for (Device* device : visible) {
            if (!base::has(left, device)) {
                device->hidden_by = *name;
            }
        }
        visible = left;
    }
}

void warn_of_variables(const Vendor& vendor, Machine& machine, const VariableLookup& variable) {
    for (const HarmfulVariable& harmful : vendor.harmful_variables) {
        if (!variable(harmful.name).value_or("").empty()) {
            machine.warnings.push_back(fmt::format("{} {}; unset it", harmful.name, harmful.reason));
        }
    }
}

/// Worst first.
enum class Standing { Unusable, Unserved, Minor, Driverless, Full };

struct Assessment {
    Standing standing;
    std::string reason;
};

Assessment assess(const Catalogue& catalogue, const Machine& machine, const Device& device) {
    const Vendor& vendor = *catalogue.vendor(device.vendor);
    const Architecture* known = catalogue.architecture(device.target);
    if (!device.hidden_by.empty()) {
        return {Standing::Unusable, device.hidden_by + " hides it"};
    }
    if (const std::string& why = known ? known->unusable : vendor.others_unusable; !why.empty()) {
        return {Standing::Unusable, why};
    }
    // A CUDA build covers many generations, so one can be chosen by the driver alone.
    if (device.target.empty() && vendor.runtime != Runtime::Cuda) {
        return {Standing::Unserved, "the catalogue does not know it"};
    }
    const Hardware alone{vendor.runtime, {device.target}};
    if (!device.target.empty() && vendor.pci && rank_indexes(catalogue, alone, spec::Os::Linux, {}).ranked.empty()) {
        return {Standing::Unserved, "no index has builds for it"};
    }
    if (known && known->minor) {
        return {Standing::Minor, "it is integrated"};
    }
    if (vendor.runtime == Runtime::Cuda && !machine.nvidia_driver) {
        return {Standing::Driverless, "NVIDIA's driver is not loaded"};
    }
    return {Standing::Full, ""};
}

} // namespace

void select_devices(const Catalogue& catalogue, Machine& machine, const VariableLookup& variable) {
    std::erase_if(machine.devices, [&](const Device& device) { return !catalogue.vendor(device.vendor); });
    Standing best = Standing::Unusable;
    const Device* leader = nullptr;
    for (const Vendor& vendor : catalogue.vendors) {
        hide_masked(vendor, machine, variable);
        for (const Device& device : machine.devices) {
            const Standing standing = device.vendor == vendor.name ? assess(catalogue, machine, device).standing : best;
            if (standing > best) {
                best = standing;
                leader = &device;
            }
        }
    }
    for (Device& device : machine.devices) {
        const auto [standing, reason] = assess(catalogue, machine, device);
        device.selected = leader && standing == best && device.vendor == leader->vendor;
        if (device.selected && standing == Standing::Minor) {
            device.reason = "there is no discrete GPU";
        } else if (standing == Standing::Minor) {
            device.reason = fmt::format("{}, and {} is preferred", reason, leader->name);
        } else if (!device.selected && standing == Standing::Full) {
            device.reason = fmt::format("one torch serves one vendor; `--gpu {}` chooses this one", device.target);
        } else {
            device.reason = reason;
        }
    }
    if (leader) {
        warn_of_variables(*catalogue.vendor(leader->vendor), machine, variable);
    }
}

} // namespace rwheel::gpu
