#include "gpu/probe.h"

#include "base/format.h"
#include "base/process.h"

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
    if (!answer) {
        machine.warnings.push_back(fmt::format("NVIDIA's driver {} when asked about its GPUs; try `nvidia-smi`",
                                               outcome.timed_out ? "hung" : "failed"));
        return;
    }
    if (const auto version = spec::Version::parse((*answer)["driver"].text())) {
        machine.nvidia_driver = *version;
    }
    const auto& devices = (*answer)["devices"].items();
    if (!devices.empty()) {
        std::erase_if(machine.devices, [](const Device& device) { return device.vendor == "nvidia"; });
    }
    for (const base::Json& device : devices) {
        machine.devices.push_back({.name = device["name"].text(),
                                   .vendor = "nvidia",
                                   .target = device["target"].text(),
                                   .uuid = device["uuid"].text()});
    }
}

} // namespace rwheel::gpu
