#pragma once

#include "gpu/detect/machine.h"

namespace rwheel::gpu {

/// What keeps every build from the selected devices: their drivers, their device files, and variables.
std::vector<Fault> device_faults(const catalogue::Catalogue& catalogue, const Machine& machine, spec::Os system);

} // namespace rwheel::gpu
