#pragma once

#include "resolver/file_choice.h"
#include "spec/platform.h"
#include "spec/requirements_file.h"
#include "spec/target.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::backend {

struct BuildOptions {
    bool isolated = true;
    /// Those that are built without isolation in any case.
    std::set<spec::PackageName> not_isolated;
    /// By package, more build requirements, and variables as `NAME=VALUE`.
    std::map<spec::PackageName, std::vector<std::string>> extra_requirements;
    std::map<spec::PackageName, std::vector<std::string>> extra_variables;
    /// By package, the cards that it is built for because its wheel has no kernels for them.
    std::map<spec::PackageName, std::vector<std::string>> cards;
    /// By package, those of its extra requirements that must have the version which the environment will have.
    std::map<spec::PackageName, std::set<spec::PackageName>> matching_runtime;
    std::vector<spec::UserRequirement> constraints;
    /// Whether `constraints` must give a hash for all that an isolated build needs.
    bool require_hashes = false;
    /// `KEY=VALUE`, for every build and by package.
    std::vector<std::string> config_settings;
    std::map<spec::PackageName, std::vector<std::string>> config_settings_for;
    /// Where editables from git are checked out, if not in `src` in the venv.
    std::optional<base::Path> checkouts;
};

/// Another tool's setting for one package, which rwheel cannot follow. It is in the way only of that package.
struct UnsupportedSetting {
    spec::PackageName package;
    /// "`dependency-metadata` in uv.toml:3".
    std::string origin;
};

/// How packages are found and built. Nothing changes these once a command has read its input.
struct Options : resolver::Options, spec::FileOptions {
    resolver::IndexStrategy index_strategy = resolver::IndexStrategy::FirstIndex;
    /// Indexes in local folders that pip's configuration adds. They are wheelhouses, so like `--find-links` they add
    /// to the other indexes and never hide them.
    std::vector<std::string> wheelhouses;
    /// Those of the index options that only a file gives.
    std::vector<std::string> indexes_from_files;
    /// Those that a flag or a file gives along with packages to install, and so for those packages.
    std::vector<std::string> named_indexes;
    /// All the main indexes that settings name, strongest first. The first that is no vendor's serves beside one that
    /// is.
    std::vector<std::string> configured_indexes;
    /// Whether projects in folders and in git say in `[tool.uv.sources]` where their dependencies are.
    bool follows_uv_sources = false;
    /// The dependencies for which they have no say all the same.
    std::set<spec::PackageName> without_uv_sources;

    std::optional<spec::Version> python_version;
    std::optional<spec::Platform> python_platform;
    spec::TagChoice tags;

    /// Whether the machine decides where nothing else does, though no environment is changed.
    bool follows_machine = false;
    /// `--verify warn`: a wheel that is named by URL is installed whatever its label says.
    bool insists = false;

    BuildOptions build;
    std::vector<UnsupportedSetting> unsupported;
    /// Every setting that it was made from, as text.
    std::string settings;

    /// What packages are chosen for: an interpreter's `own` target, unless another Python or system is asked for.
    [[nodiscard]] spec::Target target_from(const spec::Target& own) const {
        return own.with(python_version, python_platform, tags);
    }
    [[nodiscard]] resolver::FileRules file_rules(const spec::PackageName& name) const {
        return resolver::FileRules().follow(name, *this, formats, prereleases);
    }
    /// All that its index options name, a vendor's like any other.
    [[nodiscard]] resolver::Indexes indexes() const;
    [[nodiscard]] std::vector<std::string> index_options() const;
};

/// With the wheelhouses.
std::vector<index::Location> all_locations(resolver::Indexes indexes);

} // namespace rwheel::backend
