#pragma once

#include "resolver/project.h"
#include "resolver/resolution.h"

#include <optional>

namespace rwheel::resolver {

/// What a fact given to the solver means, kept for explaining a failure.
struct Premise {
    /// The package that `versions` are of; null for a demand of the problem.
    Project* project = nullptr;
    spec::VersionSet versions;
    /// What those versions require. Nothing if the fact is that none of them can be used.
    std::optional<Edge> edge;
    /// Whether the trouble is the edge's URL, which cannot be its package's source.
    bool source_refused = false;
};

} // namespace rwheel::resolver
