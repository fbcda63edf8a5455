#pragma once

#include "resolver/demand.h"

#include <optional>
#include <string>

namespace rwheel::resolver {

struct Dependency {
    /// Its marker is evaluated later, so `extra == "..."` works in an added one too. It may name the dependent's own
    /// extras.
    spec::Requirement requirement;
    /// Empty if it stands so in the metadata; else why it was added or changed, as a clause.
    std::string reason;
    /// Binds the package only if something else needs it or it is installed.
    bool constraint_only = false;
    Strength strength;
    /// See `Demand`.
    spec::SpecifierSet given_up;
};

/// One reason for a package to be present, or one limit on its version.
struct Edge {
    Dependency dependency;
    /// The package that asks; nothing for a demand, which has the last three members instead.
    std::optional<spec::PackageName> from;
    spec::Version from_version;
    /// The extra of `from` that brings it in.
    std::optional<spec::PackageName> from_extra;
    Asker asker = Asker::Package;
    spec::Origin origin;
    std::size_t id = 0;

    /// `name` is the demand's, which a URL may not tell.
    static Edge of(const Demand& demand, const spec::PackageName& name, bool constraint_only);

    [[nodiscard]] const spec::PackageName& name() const { return dependency.requirement.name; }
    [[nodiscard]] const spec::SpecifierSet& specifier() const { return dependency.requirement.specifier; }
    [[nodiscard]] Rank rank() const { return dependency.strength.rank; }
    [[nodiscard]] bool is_users() const { return asker == Asker::User; }
    /// For any version.
    [[nodiscard]] Edge loosened() const;

    /// "numba 0.60.0 requires numpy<2.1", "you require numpy>=2 (requirements.txt:3)".
    [[nodiscard]] std::string to_string() const;
    /// The parts of that sentence around the version, for an edge with a `from`: "black[d]", "requires aiohttp>=3".
    [[nodiscard]] std::string subject() const;
    [[nodiscard]] std::string predicate() const;
};

} // namespace rwheel::resolver
