#pragma once

#include "ops/request.h"

namespace rwheel::ops {

/// Ties each alias that a repair asks for, or has asked for, to a wheel that it makes in the cache.
Goal with_aliases(const Context& context, Goal goal, const EnvironmentState& environment);

} // namespace rwheel::ops
