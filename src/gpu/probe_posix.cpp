#include "gpu/probe.h"

#include "base/files.h"
#include "base/process.h"
#include "base/system.h"
#include "base/text.h"

#include <dlfcn.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace rwheel::gpu {
namespace {

Machine probe_mac() {
    utsname system{};
    if (uname(&system) != 0 || std::string_view(system.machine) != "arm64") {
        return {};
    }
    return {.devices = {{.name = "Apple silicon", .vendor = "apple", .target = "mps"}}};
}

/// WSL2 shows only a virtual adapter, so the real ones are asked of Windows.
void ask_windows(const Catalogue& catalogue, Machine& machine) {
    const base::Path shell =
        base::find_program("powershell.exe").value_or("/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe");
    base::Outcome outcome{.exit_code = 1};
    try {
        outcome = base::run({.program = shell,
                             .arguments = {"-NoProfile", "-NonInteractive", "-Command",
                                           "(Get-CimInstance Win32_VideoController).PNPDeviceID"},
                             .time_limit = std::chrono::seconds(20)});
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted) {
            throw;
        }
    }
    if (!outcome.succeeded()) {
        machine.warnings.emplace_back("Windows could not be asked which GPUs WSL2 has; name yours with `--gpu`");
    }
    for (const std::string_view line : base::split_lines(outcome.output)) {
        if (const auto device = device_from_pnp_id(catalogue, line)) {
            machine.devices.push_back(*device);
        }
    }
}

} // namespace

Machine probe_system(const Catalogue& catalogue, bool ask_drivers) {
    if (base::host_system() == base::OperatingSystem::MacOS) {
        return probe_mac();
    }
    Machine machine = read_sysfs(catalogue, "/");
    if (base::exists("/dev/kfd") && access("/dev/kfd", R_OK | W_OK) != 0) {
        machine.warnings.emplace_back("you may not open /dev/kfd, so ROCm will see no GPU; run "
                                      "`sudo usermod -aG render,video $USER` and log in again");
    }
    if (!ask_drivers) {
        return machine;
    }
    const bool is_wsl = base::exists("/dev/dxg");
    if (is_wsl || machine.nvidia_driver || base::exists("/dev/nvidiactl")) {
        ask_nvidia_driver(machine);
    }
    if (is_wsl && machine.devices.empty()) {
        ask_windows(catalogue, machine);
    }
    return machine;
}

void* nvml_symbol(const char* name) {
    static void* const library = [] {
        void* found = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
        return found ? found : dlopen("/usr/lib/wsl/lib/libnvidia-ml.so.1", RTLD_LAZY);
    }();
    return library ? dlsym(library, name) : nullptr;
}

} // namespace rwheel::gpu
