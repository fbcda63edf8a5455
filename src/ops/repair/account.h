#pragma once

#include "ops/repair/workbench.h"

namespace rwheel::ops {

/// Tells all in which `cure`, which is in place, differs from the request's own solution. Where it takes an installed
/// package back, that is a warning.
void tell_repair(const Installation& installation, const Position& first, const Position& cure);

} // namespace rwheel::ops
