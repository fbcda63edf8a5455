#pragma once

#include "base/fs/path.h"

#include <cstdint>
#include <optional>
#include <set>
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

    [[nodiscard]] bool lists_needs() const { return !declaration.empty() || is_package; }
    [[nodiscard]] bool has_scripts() const;
    /// The top-level modules that any line of its sources imports, as normalized names. It needs no Python.
    [[nodiscard]] std::set<std::string> mentioned_modules() const;
    /// The folder, or its `src`, if that holds a module of this name.
    [[nodiscard]] std::optional<base::Path> home_of(std::string_view module) const;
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
