#pragma once

#include "ops/change/locked_environment.h"
#include "ops/setup/needs.h"

namespace rwheel::ops {

/// An application, its plug-ins and the cure of its environment, as one goal.
///
/// The application's own requirements must be met. Then come the cure, the plug-ins' lines that are met now, and their
/// other lines, in that order. A line that does not fit with those before it loses its limits, or else is left out.
/// None may replace a package that the user has edited.
struct SetupGoal {
    Request request;
    Needs needs;
    /// The lines of which only a build can tell, if builds have to wait.
    Demands deferred;

    /// It only reads `place`.
    static SetupGoal of(LockedEnvironment& place, Needs needs, const Examination& examination);

    /// The lines that have given way, and the needs that what is left of the goal meets.
    [[nodiscard]] std::vector<DoctorFinding> findings(const std::vector<resolver::Concession>& concessions,
                                                      const LockedEnvironment& place) const;
};

} // namespace rwheel::ops
