#include "gpu/detect/questions.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/text/text.h"
#include "gpu/detect/machine.h"

#include <unistd.h>

namespace rwheel::gpu {
namespace {

/// A static program cannot safely load the driver's library, so the driver's own program is asked.
base::Json ask_nvidia_smi() {
    const base::Path program = base::find_program("nvidia-smi").value_or("/usr/lib/wsl/lib/nvidia-smi");
    return base::is_file(program) ? ask_nvidia_driver(program, {"--query-gpu=name,uuid,compute_cap,driver_version",
                                                                "--format=csv,noheader"})
                                  : base::Json();
}

/// WSL2 shows only a virtual adapter, so the real ones are asked of Windows.
base::Json ask_windows_for_adapters() {
    const base::Path shell =
        base::find_program("powershell.exe").value_or("/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe");
    const base::Outcome outcome = base::try_run({.program = shell,
                                                 .arguments = {"-NoProfile", "-NonInteractive", "-Command",
                                                               "(Get-CimInstance Win32_VideoController).PNPDeviceID"},
                                                 .time_limit = std::chrono::seconds(20)});
    // What follows the last backslash tells one card from all others of its kind.
    const auto adapter = [](std::string_view id) { return base::Json::Object{{"id", id.substr(0, id.rfind('\\'))}}; };
    return outcome.succeeded() ? base::Json::array_of(base::split_lines(outcome.output), adapter) : base::Json();
}

} // namespace

base::Json ask_system(std::string_view question) {
    if (question == questions::nvidia) {
        return ask_nvidia_smi();
    }
    return question == questions::adapters ? ask_windows_for_adapters() : base::Json();
}

bool is_open_to_user(const base::Path& device_file) {
    return access(device_file.c_str(), R_OK | W_OK) == 0;
}

std::string query_drivers() {
    return "";
}

} // namespace rwheel::gpu
