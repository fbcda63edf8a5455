#pragma once

#include "gpu/catalogue.h"
#include "resolver/problem.h"
#include "spec/platform.h"
#include "spec/requirements_file.h"
#include "spec/target.h"

#include "ops/inputs/unsupported.h"
#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

struct BuildOptions {
    bool isolated = true;
    std::vector<spec::UserRequirement> constraints;
    /// `KEY=VALUE`.
    std::vector<std::string> config_settings;
    /// Where editables from git are checked out, if not in `src` in the venv.
    std::optional<base::Path> checkouts;
};

/// What the user asked for, in whichever dialect, with settings and requirements files folded in.
struct Request {
    /// Requirements, constraints and index options.
    spec::RequirementsFile wanted;
    std::vector<spec::UserRequirement> overrides;
    /// Indexes in local folders that pip's configuration adds. They are wheelhouses, so like `--find-links` they add
    /// to the other indexes and never hide them.
    std::vector<std::string> wheelhouses;
    /// Whether projects in folders and in git say in `[tool.uv.sources]` where their dependencies are.
    bool follows_uv_sources = false;
    /// The one index of each package that a project's `[tool.uv.sources]` ties to one.
    std::map<spec::PackageName, index::Location> own_indexes;
    resolver::IndexStrategy index_strategy = resolver::IndexStrategy::FirstIndex;

    bool dependencies = true;
    /// Also removes what is not asked for, as `sync` does.
    bool exact = false;
    /// Upgrades what is named, and its dependencies only if needed.
    bool upgrade_requested = false;
    resolver::NameSet upgrade;
    resolver::NameSet reinstall;
    /// Seconds since 1970.
    std::optional<std::int64_t> exclude_newer;

    std::optional<spec::Version> python_version;
    std::optional<spec::Platform> python_platform;

    /// `--gpu`, unparsed because that needs the catalogue; empty if it was not given.
    std::string gpu;
    /// Whether `gpu` was saved by `shim install`, and not given to this command.
    bool gpu_is_saved = false;
    std::optional<gpu::Channel> channel;
    /// Nothing leaves it to what the environment remembers.
    std::optional<bool> retarget;

    BuildOptions build;
    std::vector<UnsupportedSetting> unsupported;

    /// False under `--no-deps`, and if only locks are given.
    [[nodiscard]] bool follows_dependencies() const {
        const auto& lines = wanted.requirements;
        return dependencies && (lines.empty() || !std::ranges::all_of(lines, &spec::UserRequirement::is_locked));
    }

    /// What packages are chosen for: an interpreter's `own` target, unless another Python or system is asked for.
    [[nodiscard]] spec::Target target_from(const spec::Target& own) const {
        return own.with(python_version, python_platform);
    }
};

} // namespace rwheel::ops
