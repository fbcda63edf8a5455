#pragma once

#include "env/state.h"
#include "wheel/cache.h"

namespace rwheel::ops {

/// What a repair has learned, kept in the cache as the first thing to try in another environment. An entry has the
/// specifier on its first line, and may have the version on a second.
struct Hint {
    /// Those of the culprit that work.
    spec::SpecifierSet versions;
    /// The newest that was seen to fail.
    std::optional<spec::Version> failed;

    /// False for one that is ruled out though it is newer than all that were tried.
    [[nodiscard]] bool knows_of(const spec::Version& version) const {
        return versions.contains(version) || (failed && version <= *failed);
    }
};

void keep_hint(const wheel::Cache& cache, const env::LearnedBound& bound, const std::optional<spec::Version>& failed);
/// The versions of `culprit` that this release worked with elsewhere.
std::optional<Hint> hint_for(const wheel::Cache& cache, const spec::PackageName& name, const spec::Version& version,
                             const spec::PackageName& culprit);

} // namespace rwheel::ops
