#pragma once

#include "ops/change/trial.h"

namespace rwheel::ops {

/// Takes out of the installation's state the learned bounds that should not hold this request back: one whose culprit
/// has a new release that works, which takes a trial to find out, and a script's that would cost too much.
void review_bounds(Installation& installation);

} // namespace rwheel::ops
