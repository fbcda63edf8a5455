#pragma once

#include "resolver/projects.h"

#include <vector>

namespace rwheel::resolver {

/// An installed package or extra that nothing asks for, or an earlier request, that an attempt would have broken.
/// The next attempt keeps it if it can, else replaces it, and only as a last resort leaves it broken.
struct Bystander {
    spec::PackageName name;
    spec::Version version;
    /// Its requirements that are met now, or whose packages are absent, as constraints. For extras, one requirement
    /// that asks for them.
    std::vector<Edge> needs;
    /// Those of its own, or of others on it, that the attempt did not meet.
    std::vector<Edge> clashes;
    /// The versions that may replace it.
    spec::VersionSet replacements;
    /// Null for a package.
    const EarlierRequest* request = nullptr;
    /// Those that a replacement must have too.
    std::vector<spec::PackageName> extras;
    /// Whether the attempt had the package itself, and only left out its extras.
    bool is_only_extras = false;

    [[nodiscard]] bool is_package() const { return request == nullptr && !is_only_extras; }
    bool operator==(const Bystander& other) const {
        return name == other.name && request == other.request && is_only_extras == other.is_only_extras;
    }
};

std::vector<Bystander> find_broken_bystanders(const Resolution& resolution, Projects& projects);

} // namespace rwheel::resolver
