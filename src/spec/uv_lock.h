#pragma once

#include "base/text/json.h"
#include "spec/pylock.h"

#include <functional>
#include <map>
#include <set>

namespace rwheel::spec {

/// What is asked of one project of a workspace.
struct ProjectChoice {
    PackageName name;
    std::set<PackageName> extras;
    std::set<PackageName> groups;
    /// False for `--only-group`.
    bool with_dependencies = true;
};

/// A uv.lock: one graph for every platform, whose edges have markers and no versions' ranges.
struct UvLock {
    struct Edge {
        /// A place in `packages`.
        std::size_t to = 0;
        std::vector<PackageName> extras;
        Marker marker;
    };

    struct Package {
        /// Its name, version and files. A virtual project has neither files nor `direct`.
        Pylock::Package files;
        bool is_virtual = false;
        /// Empty unless it is a project in a folder.
        base::Path folder;
        std::vector<Edge> dependencies;
        std::map<PackageName, std::vector<Edge>> extras;
        std::map<PackageName, std::vector<Edge>> groups;
        /// `[package.metadata]`, which repeats what a local project declared when it was locked.
        base::Json metadata;
    };

    SpecifierSet requires_python;
    /// If there are any, one of them must hold.
    std::vector<Marker> environments;
    base::Json manifest;
    /// From 1 on, it lists empty extras and groups too.
    std::int64_t revision = 0;
    /// The settings that it was resolved with.
    base::Json options;
    base::Json conflicts;
    std::vector<Marker> required_environments;
    std::vector<Package> packages;
    /// The dependency groups of a workspace whose root is no project.
    std::map<PackageName, std::vector<Edge>> groups;

    /// `file` is its path, which relative paths start from.
    static base::Result<UvLock> parse(std::string_view text, const base::Path& file);

    /// Null unless it is a project in a folder.
    [[nodiscard]] const Package* project(const PackageName& name) const;

    /// All that the choices need on this platform, each once. What `stops_at` holds for is among them, but not what
    /// only it needs.
    [[nodiscard]] std::vector<const Package*> reach(const std::vector<ProjectChoice>& choices,
                                                    const std::set<PackageName>& root_groups,
                                                    const MarkerEnvironment& markers,
                                                    const std::function<bool(const Package&)>& stops_at = {}) const;
};

} // namespace rwheel::spec
