#pragma once

#include "resolver/artifact.h"
#include "resolver/policy.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::resolver {

/// One reason for a package to be present, or one limit on its version.
struct Edge {
    Dependency dependency;
    /// Who asks; nothing for a demand of the problem, which has an origin instead.
    std::optional<spec::PackageName> from;
    spec::Version from_version;
    /// The extra of `from` that brings it in.
    std::optional<spec::PackageName> from_extra;
    spec::Origin origin;

    /// "numba 0.60.0 requires numpy<2.1", "you require numpy>=2 (requirements.txt:3)".
    [[nodiscard]] std::string to_string() const;
    /// The parts of that sentence around the version, for an edge with a `from`: "black[d]", "requires aiohttp>=3".
    [[nodiscard]] std::string subject() const;
    [[nodiscard]] std::string predicate() const;
};

/// Versions newer than the chosen one that were not taken, all for one reason.
struct PassedOver {
    /// Newest first.
    std::vector<spec::Version> versions;
    /// A clause that stands alone: "numba 0.60.0 requires numpy<2.1", "it needs Python >=3.12".
    std::string reason;
};

struct ResolvedPackage {
    spec::CoreMetadata metadata;
    /// Nothing if the installed copy stays.
    std::optional<Artifact> artifact;
    std::vector<spec::PackageName> extras;
    /// Whether the user named it: a demand without a reason.
    bool requested = false;
    /// Why it comes from the index that its file names; empty without one.
    std::string index_reason;
    std::vector<Edge> edges;
    /// Empty where no index was asked.
    std::vector<PassedOver> passed_over;
    /// The place that lists its file.
    std::optional<index::Location> index;

    [[nodiscard]] const spec::PackageName& name() const noexcept { return metadata.name; }
    [[nodiscard]] const spec::Version& version() const noexcept { return metadata.version; }
};

struct Resolution {
    /// Sorted by name. Installed packages that nothing asks for and that need no change are not among them.
    std::vector<ResolvedPackage> packages;
    /// For the caller to show once it has settled on this resolution.
    std::vector<std::string> warnings;
    std::vector<std::string> notes;
    /// What installed packages and earlier requests ask, and have now, but will not have afterwards.
    std::vector<Edge> unmet;

    [[nodiscard]] const ResolvedPackage* find(const spec::PackageName& name) const;
};

} // namespace rwheel::resolver
