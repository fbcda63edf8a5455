#pragma once

#include "env/state.h"
#include "wheel/cache.h"

namespace rwheel::ops {

// What a repair has learned is kept in the cache, as the first thing to try in another environment. Each entry is the
// text of one specifier.

void keep_hint(const wheel::Cache& cache, const env::LearnedBound& bound);
/// The versions of `culprit` that this release worked with elsewhere.
std::optional<spec::SpecifierSet> hint_for(const wheel::Cache& cache, const spec::PackageName& name,
                                           const spec::Version& version, const spec::PackageName& culprit);

} // namespace rwheel::ops
