#pragma once

#include "resolver/provider.h"

#include <vector>

namespace rwheel::resolver {

/// Writes down the solver's choices with their reasons. `chosen` is sorted by name.
Resolution assemble(const std::vector<Chosen>& chosen, std::vector<Edge> bystander_edges, Projects& projects);

} // namespace rwheel::resolver
