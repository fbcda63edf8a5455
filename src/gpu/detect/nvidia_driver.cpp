#include "base/os/process.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/detect/probe.h"
#include "gpu/detect/questions.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

/// False if no line reads "NAME, UUID, COMPUTE CAPABILITY, DRIVER".
bool adopt_answer(std::string_view answer, Machine& machine) {
    std::vector<Device> cards;
    for (const std::string_view line : base::split_lines(answer)) {
        auto fields = base::split(line, ',');
        std::ranges::transform(fields, fields.begin(), base::trim);
        const std::string capability = fields.size() == 4 ? base::replace_all(fields[2], ".", "") : "";
        if (!base::parse_unsigned(capability)) {
            continue;
        }
        const auto seen = std::ranges::find(machine.devices, fields[1], &Device::uuid);
        const auto alike = seen != machine.devices.end()
                               ? seen
                               : std::ranges::find(machine.devices, "sm_" + capability, &Device::target);
        cards.push_back({.name = std::string(fields[0]),
                         .vendor = "nvidia",
                         .target = "sm_" + capability,
                         .address = seen != machine.devices.end() ? seen->address : "",
                         .uuid = std::string(fields[1]),
                         .pci_id = alike != machine.devices.end() ? alike->pci_id : std::nullopt});
        if (const auto version = DriverVersion::parse(fields[3])) {
            machine.nvidia_driver = *version;
        }
    }
    if (cards.empty()) {
        return false;
    }
    std::erase_if(machine.devices,
                  [](const Device& device) { return device.vendor == "nvidia" && !device.is_disabled; });
    machine.devices.insert(machine.devices.end(), cards.begin(), cards.end());
    return true;
}

} // namespace

base::Json ask_nvidia_driver(const base::Path& program, std::vector<std::string> arguments,
                             std::chrono::milliseconds time_limit) {
    // What nvidia-smi exits with if it is too old to know a compute capability.
    constexpr int unknown_field = 2;
    const base::Outcome outcome =
        base::try_run({.program = program, .arguments = std::move(arguments), .time_limit = time_limit});
    const bool is_sound = outcome.succeeded() || outcome.exit_code == unknown_field;
    return base::Json::Object{{"output", base::valid_utf8(outcome.output)},
                              {"failure", is_sound            ? ""
                                          : outcome.timed_out ? "hung"
                                                              : "failed"}};
}

void adopt_nvidia_answer(const base::Json& answer, Machine& machine) {
    // Some drivers answer and only then crash, on their way out.
    if (adopt_answer(answer["output"].text(), machine) || answer["failure"].text().empty()) {
        return;
    }
    const auto said = base::split_lines(base::trim(answer["output"].text()));
    machine.faults.push_back(
        {.kind = "no-driver",
         .weight = Fault::Weight::Risk,
         .runtime = Runtime::Cuda,
         .text = fmt::format("NVIDIA's driver {} when asked about its GPUs{}", answer["failure"].text(),
                             said.empty() ? "" : fmt::format(" ({})", said.front())),
         .remedy = "restart the computer; if `nvidia-smi` still fails, install the driver again"});
}

} // namespace rwheel::gpu
