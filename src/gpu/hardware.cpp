#include "gpu/hardware.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

std::string Hardware::to_string() const {
    if (runtime == Runtime::Cpu) {
        return "the CPU";
    }
    return targets.empty() ? fmt::format("a {} GPU", runtime_title(runtime)) : base::join(targets, ", ");
}

std::optional<Runtime> runtime_of_target(const Catalogue& catalogue, std::string_view target) {
    if (const Architecture* known = catalogue.architecture(target)) {
        return catalogue.vendor(known->vendor)->runtime;
    }
    // A new name has the shape of its siblings; anything else is a typing slip.
    for (const Index& entry : catalogue.indexes) {
        for (const std::string& pattern : entry.targets) {
            const auto is_alike = [&](const Architecture& it) {
                return it.name.size() == target.size() && matches(pattern, it.name);
            };
            const std::string_view rest = matches(pattern, target) ? target.substr(pattern.size() - 1) : "";
            if (base::parse_unsigned(rest, 16) && std::ranges::any_of(catalogue.architectures, is_alike)) {
                return entry.runtime;
            }
        }
    }
    return std::nullopt;
}

Hardware hardware_of(const Catalogue& catalogue, const Machine& machine) {
    Hardware hardware;
    for (const Device& device : machine.selected()) {
        hardware.runtime = catalogue.vendor(device.vendor)->runtime;
        if (!device.target.empty()) {
            base::add_once(hardware.targets, device.effective_target());
        }
        if (!device.acts_as.empty()) {
            base::add_once(hardware.spare_targets, device.target);
        }
    }
    hardware.driver = hardware.runtime == Runtime::Cuda ? machine.nvidia_driver : std::nullopt;
    return hardware;
}

Hardware hardware_of(const Catalogue& catalogue, std::vector<std::string> targets,
                     const std::optional<DriverVersion>& nvidia_driver) {
    const Runtime runtime =
        targets.empty() ? Runtime::Cpu : runtime_of_target(catalogue, targets.front()).value_or(Runtime::Cpu);
    return {runtime, std::move(targets), runtime == Runtime::Cuda ? nvidia_driver : std::nullopt};
}

} // namespace rwheel::gpu
