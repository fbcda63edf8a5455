#pragma once

#include "env/environment.h"

#include <vector>

namespace rwheel::env {

/// A folder that packages are imported from.
struct Site {
    base::Path folder;
    /// It is not the environment's to change.
    bool inherited = false;
    /// Its `.dist-info`, `.egg-info` and `.egg-link`, and the eggs in it that are on the path.
    std::vector<base::Path> records;
    std::vector<base::Path> stashes;
};

/// The environment's own folders and all others on its interpreter's path, in the order that Python searches them.
///
/// Unless Python has told its path, that is worked out as `site` does, but for the `import` lines of `.pth` files.
std::vector<Site> list_sites(const Environment& environment);

/// The folder that a line of a `.pth` file in `site` adds to the path; nothing for a remark or for code.
std::optional<base::Path> path_entry(const base::Path& site, std::string_view line);

} // namespace rwheel::env
