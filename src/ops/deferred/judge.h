#pragma once

#include "env/environment.h"
#include "ops/context.h"
#include "ops/request.h"

namespace rwheel::ops {

/// Runs all the pending checks as one. A failure is repaired, or else the change that brought it is taken back from
/// under the later ones. The caller holds the environment's lock. The checks stay pending if this is cut short.
void judge(const Context& context, const env::Environment& environment, const Options& settings, ChangeOptions options);

} // namespace rwheel::ops
