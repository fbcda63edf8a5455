#pragma once

#include "base/text/json.h"
#include "env/packages/installed.h"

#include <set>

namespace rwheel::ops {

struct ListFilter {
    bool only_editable = false;
    bool without_editable = false;
    /// Leaves out what lies outside the venv, if there is one.
    bool only_local = false;
    bool only_users = false;
    /// Leaves out what another package needs.
    bool without_required = false;
    std::set<spec::PackageName> excluded;
    /// As pip has them, such as "MarkupSafe"; otherwise names are normalised.
    bool names_as_written = false;
    /// Adds where each one is, and what installed it.
    bool details = false;
};

/// A row of `list` or `freeze`. What does not apply is empty.
struct ListedPackage {
    std::string name;
    std::string version;
    /// What installs it again: `name==version`, `name @ url` or `-e url`.
    std::string requirement;
    std::string editable_location;
    /// For a placeholder, the distribution that satisfies its name.
    std::string satisfied_by;
    std::string location;
    std::string installer;
    /// See `with_latest`. The kind of file is "wheel" or "sdist".
    std::string latest;
    std::string latest_kind;

    static ListedPackage of(const env::Distribution& distribution, bool name_as_written);
    /// With pip's keys.
    [[nodiscard]] base::Json to_json() const;
};

std::vector<ListedPackage> list_packages(const env::Environment& environment, const ListFilter& filter);

} // namespace rwheel::ops
