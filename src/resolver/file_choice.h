#pragma once

#include "resolver/lookup.h"
#include "resolver/problem.h"
#include "spec/target.h"

#include <string>
#include <variant>
#include <vector>

namespace rwheel::resolver {

/// Why a version cannot be used.
struct Obstacle {
    /// Of a release's files, the one that fails latest in this order speaks for all.
    enum class Kind { TooNew, Python, Format, Platform, Yanked, Prerelease, Damaged, Other };

    Kind kind = Kind::Other;
    /// Follows a name and version: "needs Python >=3.12".
    std::string text;
    /// The user's next step, if there is an obvious one.
    std::string hint;
    /// See `base::Error::other_python`.
    std::string other_python;
};

/// What decides between the files of one project's releases.
struct FileRules {
    /// The user's `==` pins, which admit a yanked file.
    std::vector<spec::SpecifierSet> pins;
    std::vector<spec::FileHash> hashes;
    bool wheels = true;
    bool sources = true;
    std::optional<std::int64_t> exclude_newer;
    bool prereleases = true;
    spec::PythonBounds python_bounds = spec::PythonBounds::Lower;

    /// Sets all but `pins` and `hashes`.
    FileRules& follow(const spec::PackageName& name, const Options& options, const spec::FormatControl& formats,
                      const spec::PerPackage<spec::Prereleases>& releases);
};

/// The files of one version.
struct Offer {
    spec::Version version;
    std::vector<const index::File*> files;
};

/// A wheel before a source archive, then by tag, then by build number.
std::variant<const index::File*, Obstacle> choose_file(const Offer& release, const FileRules& rules,
                                                       const spec::Target& target);

std::optional<Obstacle> python_obstacle(const spec::SpecifierSet& requires_python, const spec::Target& target,
                                        spec::PythonBounds bounds);

} // namespace rwheel::resolver
