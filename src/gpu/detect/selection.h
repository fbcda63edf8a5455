#pragma once

#include "gpu/detect/machine.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace rwheel::gpu {

using VariableLookup = std::function<std::optional<std::string>(std::string_view)>;

/// `10.3.0` is gfx1030, and `9.0.10` gfx90a; empty if it is no version.
std::string target_of_override(std::string_view value);
/// Whether a card may run another target's kernels, which takes at least the same generation.
bool can_act_as(std::string_view target, std::string_view other);

/// Marks the devices that variables hide, selects those that `auto` uses, and gives each its reason.
void select_devices(const catalogue::Catalogue& catalogue, Machine& machine, spec::Os system,
                    const VariableLookup& variable);

} // namespace rwheel::gpu
