#include "base/os/support_win32.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "gpu/detect/machine.h"

#include <array>

namespace rwheel::gpu {
namespace {

HMODULE load_nvml() {
    const HMODULE found = LoadLibraryExW(L"nvml.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
    // Drivers from before 2019 keep it here.
    const base::Path older = base::to_path(base::variable("ProgramW6432").value_or(R"(C:\Program Files)")) /
                             LR"(NVIDIA Corporation\NVSMI\nvml.dll)";
    return found ? found : LoadLibraryExW(older.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

/// Whether NVIDIA's management library has the function, and it succeeded.
template <typename... Arguments>
bool call_nvml(HMODULE library, const char* name, Arguments... arguments) {
    // Any function may be cast to and from this type without a warning.
    const auto found = reinterpret_cast<void (*)()>(GetProcAddress(library, name));
    const auto function = reinterpret_cast<int (*)(Arguments...)>(found);
    return function && function(arguments...) == 0;
}

template <typename... Arguments>
std::string nvml_text(HMODULE library, const char* name, Arguments... arguments) {
    std::array<char, 128> buffer{};
    return call_nvml(library, name, arguments..., buffer.data(), unsigned{buffer.size() - 1}) ? buffer.data() : "";
}

} // namespace

std::string query_drivers() {
    const HMODULE nvml = load_nvml();
    unsigned count = 0;
    if (!nvml || !call_nvml(nvml, "nvmlInit_v2") || !call_nvml(nvml, "nvmlDeviceGetCount_v2", &count)) {
        return "";
    }
    std::string answer;
    for (unsigned index = 0; index < count; ++index) {
        void* device = nullptr;
        int major = 0;
        int minor = 0;
        if (call_nvml(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &device) &&
            call_nvml(nvml, "nvmlDeviceGetCudaComputeCapability", device, &major, &minor)) {
            answer += fmt::format("{}, {}, {}.{}, {}\n", nvml_text(nvml, "nvmlDeviceGetName", device),
                                  nvml_text(nvml, "nvmlDeviceGetUUID", device), major, minor,
                                  nvml_text(nvml, "nvmlSystemGetDriverVersion"));
        }
    }
    return answer;
}

} // namespace rwheel::gpu
