#include "gpu/detect/selection.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/ranking.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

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

/// Worst first.
enum class Standing { Unusable, Unserved, Disabled, Minor, Unreachable, Integrated, Full };

struct Assessment {
    Standing standing;
    std::string reason;
};

class Selector {
public:
    Selector(const Catalogue& catalogue, Machine& machine, spec::Os system, const VariableLookup& variable)
        : catalogue_(catalogue), machine_(machine), system_(system), variable_(variable) {}

    void select() {
        Standing best = Standing::Unusable;
        const Device* leader = nullptr;
        for (const Vendor& vendor : catalogue_.vendors) {
            apply_override(vendor);
            hide_masked(vendor);
            for (const Device& device : machine_.devices) {
                if (device.vendor == vendor.name && assess(device).standing > best) {
                    best = assess(device).standing;
                    leader = &device;
                }
            }
        }
        for (Device& device : machine_.devices) {
            const auto [standing, reason] = assess(device);
            const bool may_be_meant = base::has(possibly_meant_, &device) && standing >= Standing::Minor;
            device.selected = leader && (standing == best || may_be_meant) && device.vendor == leader->vendor;
            device.reason = reason;
            if (device.selected && standing != best) {
                device.reason = "a variable picks a GPU by its number, which may be this one's";
            } else if (standing == Standing::Minor || standing == Standing::Integrated) {
                device.reason = device.selected ? "" : fmt::format("{}, and {} is preferred", reason, leader->name);
            } else if (!device.selected && standing == Standing::Full) {
                device.reason = fmt::format("one torch serves one vendor; `--gpu {}` chooses this one", device.target);
            }
        }
    }

private:
    [[nodiscard]] std::optional<std::string> variable(const Vendor& vendor, const std::string& name) const {
        return vendor.reads(name, system_) ? variable_(name) : std::nullopt;
    }

    [[nodiscard]] Assessment assess(const Device& device) const {
        const Vendor& vendor = *catalogue_.vendor(device.vendor);
        const Architecture* known = catalogue_.architecture(device.target);
        if (!device.hidden_by.empty()) {
            return {Standing::Unusable, device.hidden_by + " hides it"};
        }
        if (const std::string& why = known ? known->unusable : vendor.others_unusable; !why.empty()) {
            return {Standing::Unusable, why};
        }
        if (device.target.empty() && vendor.runtime != Runtime::Cuda) {
            return {Standing::Unserved, "the catalogue does not know it"};
        }
        const Hardware alone{vendor.runtime, {device.effective_target()}};
        if (!device.target.empty() && vendor.pci && !is_served(catalogue_, alone, spec::Os::Linux)) {
            return {Standing::Unserved, "no index has builds for it"};
        }
        if (device.is_disabled) {
            return {Standing::Disabled, "it is disabled in Device Manager"};
        }
        const auto is_among = [&](const auto& ranges) { return device.pci_id && covers(ranges, *device.pci_id); };
        if (known && (known->minor || is_among(known->minor_pci))) {
            return {Standing::Minor, "it is small"};
        }
        if (vendor.runtime == Runtime::Cuda && !machine_.nvidia_driver) {
            return {Standing::Unreachable, "NVIDIA's driver is not loaded"};
        }
        if (!device.is_reachable) {
            return {Standing::Unreachable, "its device files are missing, as in a container that was not given it"};
        }
        if (known && (known->integrated || is_among(known->integrated_pci))) {
            return {Standing::Integrated, "it is integrated"};
        }
        return {Standing::Full, ""};
    }

    void apply_override(const Vendor& vendor) {
        const std::string target = target_of_override(variable(vendor, vendor.target_variable).value_or(""));
        for (Device& device : machine_.devices) {
            if (device.vendor == vendor.name && device.target != target && catalogue_.architecture(target) &&
                can_act_as(device.target, target)) {
                device.acts_as = target;
            }
        }
    }

    [[nodiscard]] bool knows_order(const Vendor& vendor, const std::vector<Device*>& devices) const {
        if (const auto order = base::split_once(vendor.bus_order, '=')) {
            return variable_(order->first) == order->second;
        }
        return system_ == spec::Os::Linux && std::ranges::all_of(devices, &Device::is_numbered);
    }

    [[nodiscard]] bool one_build_serves(const Vendor& vendor, const std::vector<Device*>& devices) const {
        Hardware all{vendor.runtime};
        for (const Device* device : devices) {
            if (assess(*device).standing >= Standing::Minor && !device->target.empty()) {
                all.targets.push_back(device->target);
            }
        }
        return !rank_indexes(catalogue_, all, system_, Channel::Stable).ranked.empty();
    }

    /// Where the runtime's order is unknown, a number may mean any card. If no build serves them all, the fastest is
    /// taken to come first.
    void hide_masked(const Vendor& vendor) {
        std::vector<Device*> visible;
        for (Device& device : machine_.devices) {
            if (device.vendor == vendor.name && !device.is_disabled) {
                visible.push_back(&device);
            }
        }
        for (const std::vector<std::string>& names : vendor.masks) {
            const auto name =
                std::ranges::find_if(names, [&](const auto& it) { return variable(vendor, it).has_value(); });
            if (name == names.end()) {
                continue;
            }
            const std::string mask = *variable(vendor, *name);
            const bool is_ambiguous = !knows_order(vendor, visible) && !base::contains(base::to_lower(mask), "gpu-");
            if (is_ambiguous) {
                std::ranges::stable_sort(visible, std::greater{}, [&](const Device* device) {
                    return std::tuple(assess(*device).standing, device->target.size(), device->target);
                });
            }
            const std::vector<Device*> left = apply_mask(visible, mask);
            if (is_ambiguous && !left.empty() && left.size() < visible.size() && one_build_serves(vendor, visible)) {
                possibly_meant_.insert(possibly_meant_.end(), visible.begin(), visible.end());
                continue;
            }
            for (Device* device : visible) {
                device->hidden_by = base::has(left, device) ? "" : *name;
            }
            visible = left;
        }
    }

    const Catalogue& catalogue_;
    Machine& machine_;
    spec::Os system_;
    const VariableLookup& variable_;
    std::vector<const Device*> possibly_meant_;
};

} // namespace

std::string target_of_override(std::string_view value) {
    const auto number = spec::Version::parse(value);
    return number ? fmt::format("gfx{}{:x}{:x}", number->release_at(0), number->release_at(1), number->release_at(2))
                  : "";
}

bool can_act_as(std::string_view target, std::string_view other) {
    return target.empty() || target.substr(0, target.size() - 2) == other.substr(0, other.size() - 2);
}

void select_devices(const Catalogue& catalogue, Machine& machine, spec::Os system, const VariableLookup& variable) {
    std::erase_if(machine.devices, [&](const Device& device) { return !catalogue.vendor(device.vendor); });
    Selector(catalogue, machine, system, variable).select();
}

} // namespace rwheel::gpu
