#pragma once

#include "ops/repair/trial_runner.h"

namespace rwheel::ops {

/// Tells all in which `cure`, which is in place, differs from the request's own solution. Where it takes an installed
/// package back, that is a warning.
void tell_repair(const Installation& installation, const TrialResult& first, const TrialResult& cure);

} // namespace rwheel::ops
