#pragma once

#include "spec/version.h"

#include <optional>
#include <string_view>

namespace rwheel::gpu {

/// NVIDIA's own number is the last five digits of the one that Windows shows: 32.0.15.9166 is 591.66.
std::optional<spec::Version> nvidia_driver_from_windows(std::string_view windows_version);

} // namespace rwheel::gpu
