#pragma once

#include "backend/goal.h"
#include "backend/solution.h"

#include <functional>

namespace rwheel::backend {

/// Solves for as much of `goal` as can be had, and gives the solution all that has had to give way.
///
/// The resolver weighs most demands that yield within one run. It cannot weigh one that says where a package comes
/// from, nor one that `is_decided_outside` it, such as by the choice of a backend. Those count as firm,
/// and the weakest that a proof names is given up. At the end each is taken back, if it can be. A release that cannot
/// be read is a proof too, and is ruled out.
Solution relax(const Goal& goal, const std::function<bool(const Demand&)>& is_decided_outside,
               const std::function<Solution(const Goal&)>& solve);

/// The demand of `goal` that has given way; null if it is a package's dependency.
const Demand* demand_of(const resolver::Concession& concession, const Goal& goal);
/// What is left of `goal`, none of which yields any more, but for the lines of an adapted repository.
Goal after_concessions(const Goal& goal, const std::vector<resolver::Concession>& concessions);

} // namespace rwheel::backend
