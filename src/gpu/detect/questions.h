#pragma once

#include "base/text/json.h"

#include <chrono>

/// What only a program or a system call can tell of a machine. Each system answers in a file of its own.
namespace rwheel::gpu {

namespace questions {

/// `{"output": ..., "failure": "hung"}`, where each line of output reads "NAME, UUID, COMPUTE CAPABILITY, DRIVER".
inline constexpr std::string_view nvidia = "nvidia";
/// Windows's display adapters, also under WSL2: `[{"id": "PCI\\VEN_1002&DEV_7550", "name": ..., "address": ...,
/// "disabled": false, "provider": ..., "driver": "32.0.15.9166", "adrenalin": "26.8.1"}]`.
inline constexpr std::string_view adapters = "adapters";
/// `{"missing_dlls": [...], "visual_cpp": "14.44.35211", "smart_app_control": false, "paging_is_off": false}`.
inline constexpr std::string_view windows = "windows";

} // namespace questions

/// Null if this system has no answer.
base::Json ask_system(std::string_view question);

/// The answer to `questions::nvidia` from `nvidia-smi`, or a program that answers as it does. A driver that is not kept
/// loaded takes a few seconds to start on a machine with many cards.
base::Json ask_nvidia_driver(const base::Path& program, std::vector<std::string> arguments,
                             std::chrono::milliseconds time_limit = std::chrono::seconds(10));

/// For reading and writing.
bool is_open_to_user(const base::Path& device_file);

} // namespace rwheel::gpu
