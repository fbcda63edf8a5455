#pragma once

#include "spec/uv_sources.h"

#include <set>

/// Compares what a project's files ask for with uv.lock's copy of that. uv rewrites markers and versions, so they are
/// compared by what they select, on every platform.
namespace rwheel::ops {

/// A requirement, with where it comes from.
struct Ask {
    struct Place {
        /// Where it applies.
        spec::Marker marker;
        /// The same for two spellings of one place; empty if it is not known.
        std::string key;
        bool is_index = false;
    };

    spec::Requirement requirement;
    std::vector<Place> places;
};

/// `sources` are those that apply to the list, but for their extras.
std::vector<Ask> declared_asks(const std::vector<spec::Requirement>& requirements,
                               const std::vector<spec::UvSource>& sources);
/// `entries` is a list such as `requires-dist`, of a lock in `root`.
std::vector<Ask> locked_asks(const base::Json& entries, const base::Path& root);
/// The same for two spellings of one URL.
std::string url_key(std::string_view url);

struct AskComparison {
    spec::MarkerEnvironment here;
    spec::SpecifierSet pythons;
    /// Of these, versions and places do not count.
    std::set<spec::PackageName> members;
    /// A project whose extras may have been written out where they name one another, as build backends do.
    std::optional<spec::PackageName> flattened;

    /// The first package that they ask for differently; empty if there is none.
    [[nodiscard]] std::string first_difference(const std::vector<Ask>& declared, const std::vector<Ask>& locked) const;
};

} // namespace rwheel::ops
