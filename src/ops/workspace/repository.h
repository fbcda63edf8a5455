#pragma once

#include "base/fs/path.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

/// A folder that rwheel knows nothing of but what is in it.
struct Repository {
    base::Path folder;
    /// The first of the usual files that list its needs; empty if it has none.
    base::Path declaration;
    /// Whether it is itself to be installed.
    bool is_package = false;

    static Repository survey(const base::Path& folder);

    [[nodiscard]] bool has_scripts() const;
    /// By the text of its scripts, for a machine that has no Python yet to read them.
    [[nodiscard]] bool imports_torch() const;
    [[nodiscard]] std::optional<base::Path> readme() const;
    /// The first that its README runs, or else one with a usual name. One that trains comes last.
    [[nodiscard]] std::optional<base::Path> main_script() const;
    /// Those that may say what it needs, whether they exist or not.
    [[nodiscard]] std::vector<base::Path> files() const;
    /// The folders of those that a clone has left empty.
    [[nodiscard]] std::vector<std::string> absent_submodules() const;
};

/// Of the last commit that changed its code or its needs. Nothing if git does not know it, or if it is recent.
std::optional<std::int64_t> date_of_repository(const base::Path& folder);

} // namespace rwheel::ops
