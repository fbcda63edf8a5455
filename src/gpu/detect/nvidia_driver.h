#pragma once

#include "gpu/detect/machine.h"

#include <chrono>

/// NVIDIA's driver knows the generation of a card that is newer than the catalogue, and which cards a container has.
namespace rwheel::gpu {

/// Runs `nvidia-smi`, or a program that answers as it does, and lets the answer replace what was known of NVIDIA's
/// devices. Without an answer they stay, with a warning if the driver is at fault. One that is not kept loaded
/// takes a few seconds to start on a machine with many cards.
void ask_nvidia_driver(Machine& machine, const base::Path& program, std::vector<std::string> arguments,
                       std::chrono::milliseconds time_limit = std::chrono::seconds(10));

} // namespace rwheel::gpu
