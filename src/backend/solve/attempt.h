#pragma once

#include "backend/solve/backend.h"
#include <memory>

namespace rwheel::backend {

/// What earlier attempts on the same backend have shown.
struct Lessons {
    /// Packages on which the installed torch's requirements give way, so that it can stay.
    std::set<spec::PackageName> yielding;
    /// Releases that the index lists but does not hand out.
    std::vector<resolver::Exclusion> withheld;
    /// Bounds that the request cannot keep.
    std::vector<resolver::Bound> lifted;
    /// See `VariantChanges`.
    std::set<spec::PackageName> overwritten;
    std::vector<resolver::Demand> variant_limits;
};

/// One run of the resolver.
struct Attempt {
    std::shared_ptr<const Decision> decision;
    /// Nothing for the scout, which finds out whether one is needed.
    std::optional<Backend> backend;
    Lessons lessons;

    struct Result {
        Solution solution;
        gpu::Situation situation;
        bool needs_backend = false;
    };
    /// Throws `resolver::NoSolution`.
    [[nodiscard]] Result run(index::Client& client, resolver::SourceReader& sources) const;
};

/// What the selected releases require of the torch set by URL, unless the request has its own URL for that.
std::vector<spec::UserRequirement> url_dependencies(const Inputs& inputs, const resolver::Resolution& resolution);

} // namespace rwheel::backend
