#include "gpu/probe.h"

#include "base/files.h"
#include "base/format.h"
#include "base/process.h"
#include "base/text.h"

#include <array>

namespace rwheel::gpu {
namespace {

using DeviceHandle = void*;

/// Whether NVML has the function, and it succeeded.
template <typename... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(nvml_symbol(name));
    return function && function(arguments...) == 0;
}

template <typename... Arguments>
std::string nvml_text(const char* name, Arguments... arguments) {
    std::array<char, 128> buffer{};
    return call_nvml(name, arguments..., buffer.data(), unsigned{buffer.size() - 1}) ? buffer.data() : "";
}

/// A static rwheel cannot load the driver's library on every system, but the driver brings a program that can.
base::Json ask_nvidia_smi(std::chrono::milliseconds time_limit) {
    const base::Path program = base::find_program("nvidia-smi").value_or(base::to_path("/usr/lib/wsl/lib/nvidia-smi"));
    if (!base::is_file(program)) {
        return {};
    }
    const base::Outcome outcome =
        base::run({.program = program,
                   .arguments = {"--query-gpu=name,uuid,compute_cap,driver_version", "--format=csv,noheader"},
                   .time_limit = time_limit});
    base::Json answer;
    base::Json::Array devices;
    for (const std::string_view line : base::split_lines(outcome.output)) {
        const auto fields = base::split(line, ',');
        const std::string capability = fields.size() == 4 ? base::replace_all(base::trim(fields[2]), ".", "") : "";
        if (base::parse_unsigned(capability)) {
            devices.emplace_back(base::Json::Object{
                {"name", base::trim(fields[0])}, {"uuid", base::trim(fields[1])}, {"target", "sm_" + capability}});
            answer.set("driver", base::trim(fields[3]));
        }
    }
    answer.set("devices", std::move(devices));
    return answer;
}

/// False if the answer has no devices.
bool adopt_answer(const base::Json& answer, Machine& machine) {
    if (const auto version = spec::Version::parse(answer["driver"].text())) {
        machine.nvidia_driver = *version;
    }
    const auto& devices = answer["devices"].items();
    if (devices.empty()) {
        return false;
    }
    std::erase_if(machine.devices, [](const Device& device) { return device.vendor == "nvidia"; });
    for (const base::Json& device : devices) {
        machine.devices.push_back({.name = device["name"].text(),
                                   .vendor = "nvidia",
                                   .target = device["target"].text(),
                                   .uuid = device["uuid"].text()});
    }
    return true;
}

} // namespace

base::Json query_drivers() {
    base::Json::Array devices;
    unsigned count = 0;
    if (!call_nvml("nvmlInit_v2") || !call_nvml("nvmlDeviceGetCount_v2", &count)) {
        return base::Json::Object{};
    }
    for (unsigned index = 0; index < count; ++index) {
        DeviceHandle device = nullptr;
        int major = 0;
        int minor = 0;
        if (call_nvml("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
            call_nvml("nvmlDeviceGetCudaComputeCapability", device, &major, &minor)) {
            devices.emplace_back(base::Json::Object{{"name", nvml_text("nvmlDeviceGetName", device)},
                                                    {"uuid", nvml_text("nvmlDeviceGetUUID", device)},
                                                    {"target", fmt::format("sm_{}{}", major, minor)}});
        }
    }
    return base::Json::Object{{"driver", nvml_text("nvmlSystemGetDriverVersion")}, {"devices", std::move(devices)}};
}

void ask_nvidia_driver(Machine& machine) {
    // A driver that is not kept loaded takes a few seconds to start on a machine with many cards.
    ask_nvidia_driver(machine, base::current_executable(), std::chrono::seconds(10));
}

void ask_nvidia_driver(Machine& machine, const base::Path& program, std::chrono::milliseconds time_limit) {
    const base::Outcome outcome =
        base::run({.program = program, .arguments = {std::string(driver_query_command)}, .time_limit = time_limit});
    // Some drivers answer and only then crash, on their way out.
    const auto answer = base::Json::parse(outcome.output);
    if (answer && adopt_answer(*answer, machine)) {
        return;
    }
    if (!outcome.timed_out && adopt_answer(ask_nvidia_smi(time_limit), machine)) {
        return;
    }
    if (!answer) {
        machine.warnings.push_back(fmt::format("NVIDIA's driver {} when asked about its GPUs; try `nvidia-smi`",
                                               outcome.timed_out ? "hung" : "failed"));
    }
}

} // namespace rwheel::gpu
