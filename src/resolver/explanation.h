#pragma once

#include "resolver/premise.h"
#include "resolver/projects.h"

#include <vector>

namespace rwheel::resolver {

/// Tells the facts that a refutation rests on, from the user's requirements downwards, and where they clash.
///
/// The steps between them are left out: they are many, and a reader needs the facts to know what to change.
NoSolution explain(const std::vector<Premise>& premises, Projects& projects);

} // namespace rwheel::resolver
