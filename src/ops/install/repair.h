#pragma once

#include "ops/install/commit.h"
#include "ops/solve.h"

namespace rwheel::ops {

/// How many other versions are tried before an ABI failure is final.
inline constexpr int most_repairs = 3;

/// Rules out a version that fails to import with `error`.
resolver::Exclusion exclusion_for(const spec::PackageName& name, const spec::Version& version, std::string_view error);

/// Turns an ABI or operator failure into a fact for the solver: excludes the version at fault, and holds torch where
/// it is. Returns what it excluded, or null if there is nothing to learn, as when that version is pinned.
const resolver::Exclusion* learn_from(const RolledBack& failure, const Solution& solution,
                                      EnvironmentState& environment);

} // namespace rwheel::ops
