#pragma once

#include "env/packages/installed.h"

#include <map>
#include <vector>

namespace rwheel::ops {

/// One package's need of another, seen from either end.
struct Need {
    /// The package at the other end.
    spec::PackageName name;
    /// Such as ">=1.20,<3"; empty for any version.
    std::string specifier;
};

/// Who needs whom among installed packages, without extras. Each list is sorted, with one entry for a name.
struct InstalledGraph {
    std::map<spec::PackageName, std::vector<Need>> dependencies;
    std::map<spec::PackageName, std::vector<Need>> dependents;

    static InstalledGraph of(const env::Installed& installed, const spec::Target& target);
    /// Hangs each package that nobody needs or asked for, such as a device wheel, below those with an extra for it.
    void adopt_extras(const env::Installed& installed, const spec::Target& target);
};

} // namespace rwheel::ops
