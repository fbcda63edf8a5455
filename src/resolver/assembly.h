#pragma once

#include "resolver/provider.h"

#include <vector>

namespace rwheel::resolver {

/// Writes down the solver's choices with their reasons.
Resolution assemble(const PythonProvider& provider, const pubgrub::Selection& selection, Projects& projects);

} // namespace rwheel::resolver
