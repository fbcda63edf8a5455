#pragma once

#include "backend/solution.h"

namespace rwheel::backend {

/// The catalogue's, and those that the environment has learned.
std::vector<resolver::Bound> known_bounds(const gpu::Catalogue& catalogue, const env::State& state);

/// Moves the bounds that had a part in `edges` to `lifted`. Returns whether there were any that it lacked.
bool lift_bounds(const std::vector<resolver::Bound>& bounds, const std::vector<resolver::Edge>& edges,
                 std::vector<resolver::Bound>& lifted);

/// Says where a bound has kept a newer version out, and where a lifted one is broken.
void tell_bounds(const std::vector<resolver::Bound>& lifted, const env::Installed& installed, Solution& solution);

} // namespace rwheel::backend
