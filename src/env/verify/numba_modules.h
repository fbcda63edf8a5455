#pragma once

#include "env/environment.h"
#include "env/verify/check.h"

namespace rwheel::env {

/// The modules that the checks will probably load, and whose functions numba has yet to compile into its cache. They
/// come last to first, so that a second process meets the imports and does not race them.
///
/// That process does not run the `__init__.py` files above them, so none of those may be able to configure numba.
std::vector<std::string> modules_for_numba(const std::vector<Check>& checks, const Environment& environment);

} // namespace rwheel::env
