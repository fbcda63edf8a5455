#include "gpu/detect/probe.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/text/text.h"
#include "gpu/detect/nvidia_driver.h"

#include <unistd.h>

namespace rwheel::gpu {
namespace {

/// A static program cannot safely load the driver's library, so the driver's own program is asked.
void ask_nvidia_smi(Machine& machine) {
    const base::Path program = base::find_program("nvidia-smi").value_or("/usr/lib/wsl/lib/nvidia-smi");
    if (base::is_file(program)) {
        ask_nvidia_driver(machine, program,
                          {"--query-gpu=name,uuid,compute_cap,driver_version", "--format=csv,noheader"});
    }
}

/// WSL2 shows only a virtual adapter, so the real ones are asked of Windows.
void ask_windows(const Catalogue& catalogue, Machine& machine) {
    const base::Path shell =
        base::find_program("powershell.exe").value_or("/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe");
    const base::Outcome outcome = base::try_run({.program = shell,
                                                 .arguments = {"-NoProfile", "-NonInteractive", "-Command",
                                                               "(Get-CimInstance Win32_VideoController).PNPDeviceID"},
                                                 .time_limit = std::chrono::seconds(20)});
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
        ask_nvidia_smi(machine);
    }
    if (is_wsl && machine.devices.empty()) {
        ask_windows(catalogue, machine);
    }
    return machine;
}

std::string query_drivers() {
    return "";
}

} // namespace rwheel::gpu
