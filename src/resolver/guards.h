#pragma once

#include "resolver/projects.h"

#include <vector>

namespace rwheel::resolver {

/// Something that is to hold if anything stronger allows. The solver settles each guard before it chooses any version,
/// strongest first: it keeps it if it can, else loosens it, and only as a last resort drops it.
struct Guard {
    enum class Kind {
        Demand,
        /// What any release of `dependent` asks of `name`, as far as that yields.
        Dependency,
        /// The rest are what an attempt would have broken. A package that nothing asks for is loosened by replacing it.
        Package,
        /// The installed extras of a package that is needed without them.
        Extras,
        EarlierRequest,
    };

    Kind kind;
    spec::PackageName name;
    Strength strength;
    /// What it asks. For a package, its requirements that are met now or whose packages are absent, as constraints.
    std::vector<Edge> needs;
    std::optional<spec::PackageName> dependent;

    /// The installed one.
    spec::Version version;
    /// Those of its needs, or of others' on it, that the attempt did not meet.
    std::vector<Edge> clashes;
    /// The versions that may replace a package, and the extras that they must have too.
    spec::VersionSet replacements;
    std::vector<spec::PackageName> extras;
    const Demand* request = nullptr;

    bool operator==(const Guard& other) const {
        return kind == other.kind && name == other.name && dependent == other.dependent && request == other.request;
    }
};

/// The guards of the installed packages and earlier requests that `resolution` breaks.
std::vector<Guard> find_broken(const Resolution& resolution, Projects& projects);
/// See `Resolution::orphans`.
std::set<spec::PackageName> find_orphans(const Resolution& resolution, const ResolveContext& context);

} // namespace rwheel::resolver
