#pragma once

#include "ops/locked_environment.h"
#include "ops/setup/needs.h"

namespace rwheel::ops {

/// Packages that have failed to build or to import, each with the error.
using Failures = std::map<std::string, base::Error>;

/// As much of what is needed as one environment can hold.
///
/// The application's own requirements must be met. Then come the cure, the plug-ins' lines that are met now, and their
/// other lines, in that order. A line that does not fit with those before it loses its limits, or else is left out.
/// None may replace a package that the user has edited.
struct Compromise {
    Request request;
    Cure cure;
    /// The lines that did not fit as they are, and the needs that the request will meet.
    std::vector<DoctorFinding> findings;

    /// It only reads `place`. Throws if the application's own requirements have no solution without `failures`.
    static Compromise find(LockedEnvironment& place, Needs needs, const Examination& examination,
                           const Failures& failures);
};

} // namespace rwheel::ops
