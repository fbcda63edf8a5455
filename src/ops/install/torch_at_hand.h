#pragma once

#include "ops/change/installation.h"

namespace rwheel::ops {

/// Where the solution's torch must be downloaded, names another on this machine that would serve.
void tell_torch_at_hand(const Installation& installation, const Solution& solution);

} // namespace rwheel::ops
