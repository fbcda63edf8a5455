#include "gpu/detect/probe.h"

#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

std::optional<Device> device_from_pci(const Catalogue& catalogue, std::uint16_t vendor, std::uint16_t device) {
    const auto maker = std::ranges::find(catalogue.vendors, std::optional(vendor), &Vendor::pci);
    if (maker == catalogue.vendors.end()) {
        return std::nullopt;
    }
    if (const Architecture* known = catalogue.architecture_by_pci(maker->name, device)) {
        Device found = Device::of(catalogue, maker->name, known->name);
        found.pci_id = device;
        return found;
    }
    return Device{.name = fmt::format("{} GPU {:04x}:{:04x}", maker->title, vendor, device), .vendor = maker->name};
}

std::optional<Device> device_from_pnp_id(const Catalogue& catalogue, std::string_view id) {
    const std::string lower = base::to_lower(id);
    const auto field = [&](std::string_view prefix) -> std::optional<std::uint16_t> {
        const std::size_t at = lower.find(prefix);
        return at == std::string::npos ? std::nullopt : base::parse_unsigned(lower.substr(at + prefix.size(), 4), 16);
    };
    const auto vendor = field("pci\\ven_");
    const auto device = field("&dev_");
    return vendor && device ? device_from_pci(catalogue, *vendor, *device) : std::nullopt;
}

void adopt_adapters(const Catalogue& catalogue, const base::Json& answer, Machine& machine) {
    for (const base::Json& adapter : answer.items()) {
        auto device = device_from_pnp_id(catalogue, adapter["id"].text());
        if (!device) {
            continue;
        }
        device->address = adapter["address"].text();
        device->is_disabled = adapter["disabled"].boolean();
        // Until its maker's driver is installed, every card is a "Microsoft Basic Display Adapter".
        device->has_basic_driver = adapter["provider"].text() == "Microsoft";
        if (!device->has_basic_driver) {
            device->name = adapter["name"].text().empty() ? device->name : adapter["name"].text();
            const auto adrenalin = DriverVersion::parse(adapter["adrenalin"].text());
            if (device->vendor == "nvidia") {
                machine.nvidia_driver = DriverVersion::from_windows(adapter["driver"].text());
            } else if (device->vendor == "amd" && adrenalin) {
                device->adrenalin = *adrenalin;
            }
        }
        machine.devices.push_back(std::move(*device));
    }
}

} // namespace rwheel::gpu
