#pragma once

#include "gpu/detect/machine.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace rwheel::gpu {

using VariableLookup = std::function<std::optional<std::string>(std::string_view)>;

/// Marks the devices that variables hide, selects those that `auto` uses, and gives each its reason.
/// Warns of variables that would spoil the selected ones.
void select_devices(const Catalogue& catalogue, Machine& machine, spec::Os system, const VariableLookup& variable);

} // namespace rwheel::gpu
