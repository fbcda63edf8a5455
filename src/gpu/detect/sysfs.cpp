#include "gpu/detect/probe.h"

#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>
#include <map>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

std::uint64_t read_hex(Readings& readings, const std::string& path) {
    const std::string text = readings.file(path);
    return base::parse_unsigned(text.substr(text.starts_with("0x") ? 2 : 0), 16).value_or(0);
}

/// The `key<separator>value` lines of a file.
std::map<std::string, std::string> read_fields(Readings& readings, const std::string& path, char separator) {
    std::map<std::string, std::string> fields;
    const std::string text = readings.file(path);
    for (const std::string_view line : base::split_lines(text)) {
        if (const auto field = base::split_once(line, separator)) {
            fields.emplace(field->first, base::trim(field->second));
        }
    }
    return fields;
}

struct Found {
    Device device;
    std::uint64_t pci_id = 0;
};

/// AMD's compute driver, which names each target itself, and in ROCm's order.
std::vector<Found> read_kfd(const Catalogue& catalogue, Readings& readings) {
    std::vector<Found> found;
    const std::string nodes = "sys/class/kfd/kfd/topology/nodes";
    for (const std::string& node : readings.names_in(nodes)) {
        auto fields = read_fields(readings, fmt::format("{}/{}/properties", nodes, node), ' ');
        const auto number = [&](const char* key) { return base::parse_unsigned(fields[key]).value_or(0); };
        const std::uint64_t version = number("gfx_target_version");
        if (version == 0 || fields["simd_count"] == "0") {
            continue;
        }
        const auto pci_id = static_cast<std::uint16_t>(number("device_id"));
        std::string target = fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
        // Older kernels give early revisions of a chip numbers that no build has.
        if (const auto* by_id = catalogue.architecture_by_pci("amd", pci_id);
            by_id && !catalogue.architecture(target)) {
            target = by_id->name;
        }
        Device device = Device::of(catalogue, "amd", target);
        device.is_numbered = true;
        if (const std::uint64_t place = number("location_id")) {
            device.address =
                fmt::format("{:04x}:{:02x}:{:02x}.{}", number("domain"), place >> 8U, (place >> 3U) & 31U, place & 7U);
        }
        if (const std::uint64_t id = number("unique_id")) {
            device.uuid = fmt::format("GPU-{:016x}", id);
        }
        found.push_back({std::move(device), pci_id});
    }
    return found;
}

std::optional<Found> read_pci_device(const Catalogue& catalogue, Readings& readings, const std::string& folder) {
    const auto pci_id = static_cast<std::uint16_t>(read_hex(readings, folder + "/device"));
    auto device =
        device_from_pci(catalogue, static_cast<std::uint16_t>(read_hex(readings, folder + "/vendor")), pci_id);
    if (!device) {
        return std::nullopt;
    }
    if (device->target.empty()) {
        const std::string block = folder + "/ip_discovery/die/0/GC/0";
        const std::string version = fmt::format("{}.{}.{}", readings.file(block + "/major"),
                                                readings.file(block + "/minor"), readings.file(block + "/revision"));
        for (const Architecture& architecture : catalogue.architectures) {
            if (matches_any(architecture.graphics_ip, version)) {
                device = Device::of(catalogue, architecture.vendor, architecture.name);
            }
        }
    }
    return Found{std::move(*device), pci_id};
}

std::vector<Found> read_pci(const Catalogue& catalogue, Readings& readings) {
    constexpr std::uint64_t display_class = 0x03;
    constexpr std::uint64_t accelerator_class = 0x12;
    std::vector<Found> found;
    const std::string bus = "sys/bus/pci/devices";
    for (const std::string& address : readings.names_in(bus)) {
        const std::string folder = fmt::format("{}/{}", bus, address);
        const std::uint64_t kind = read_hex(readings, folder + "/class") >> 16U;
        if (kind != display_class && kind != accelerator_class) {
            continue;
        }
        // Accelerators include NPUs, so only those that are known to be GPUs count.
        auto gpu = read_pci_device(catalogue, readings, folder);
        if (gpu && (kind == display_class || !gpu->device.target.empty())) {
            gpu->device.address = address;
            found.push_back(std::move(*gpu));
        }
    }
    if (!found.empty()) {
        return found;
    }
    const std::string drm = "sys/class/drm";
    for (const std::string& name : readings.names_in(drm)) {
        const bool is_card = name.starts_with("card") && !base::contains(name, "-");
        if (auto gpu =
                is_card ? read_pci_device(catalogue, readings, fmt::format("{}/{}/device", drm, name)) : std::nullopt) {
            found.push_back(std::move(*gpu));
        }
    }
    return found;
}

bool same_gpu(const Found& node, const Found& pci) {
    return (!node.device.address.empty() && node.device.address == pci.device.address) || node.pci_id == pci.pci_id ||
           node.device.target == pci.device.target;
}

/// The rest of the text names the computer that built the driver.
std::string version_in(std::string_view text) {
    for (const std::string_view word : base::split_words(text)) {
        if (base::contains(word, ".") && DriverVersion::parse(word)) {
            return std::string(word);
        }
    }
    return "";
}

std::optional<DriverVersion> read_nvidia_driver(Readings& readings) {
    for (const char* path : {"sys/module/nvidia/version", "proc/driver/nvidia/version"}) {
        if (const auto version = DriverVersion::parse(readings.file(path, version_in))) {
            return *version;
        }
    }
    return std::nullopt;
}

/// NVIDIA's driver lists the cards that it runs, with their names but not their generation.
void read_nvidia_cards(Readings& readings, std::vector<Device>& devices) {
    const std::string folder = "proc/driver/nvidia/gpus";
    for (const std::string& address : readings.names_in(folder)) {
        auto fields = read_fields(readings, fmt::format("{}/{}/information", folder, address), ':');
        auto card = std::ranges::find_if(devices, [&](const Device& device) {
            return device.vendor == "nvidia" && (device.address == address || device.address.empty());
        });
        if (card == devices.end()) {
            card = devices.insert(card, {.name = "NVIDIA GPU", .vendor = "nvidia"});
        }
        card->address = address;
        card->uuid = fields["GPU UUID"];
        if (!fields["Model"].empty()) {
            card->name = fields["Model"];
        }
    }
}

} // namespace

void read_sysfs(const Catalogue& catalogue, Machine& machine) {
    Readings& readings = *machine.readings;
    machine.nvidia_driver = read_nvidia_driver(readings);
    const std::vector<Found> nodes = read_kfd(catalogue, readings);
    for (const Found& node : nodes) {
        machine.devices.push_back(node.device);
    }
    for (const Found& pci : read_pci(catalogue, readings)) {
        if (std::ranges::none_of(nodes, [&](const Found& node) { return same_gpu(node, pci); })) {
            machine.devices.push_back(pci.device);
        }
    }
    read_nvidia_cards(readings, machine.devices);
    // A container sees all of the host's cards on the bus, but has device files only for those that it was given.
    const bool has_amd = readings.exists("dev/kfd");
    const bool has_nvidia = readings.exists("dev/nvidiactl");
    for (Device& device : machine.devices) {
        device.is_reachable =
            device.vendor == "nvidia" ? has_nvidia || !has_amd : device.vendor != "amd" || has_amd || !has_nvidia;
    }
}

} // namespace rwheel::gpu
