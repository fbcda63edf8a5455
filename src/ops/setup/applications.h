#pragma once

#include "env/verify/uses.h"
#include "gpu/toolkit.h"
#include "ops/project/workspace.h"

/// What a folder holds, as applications.toml tells it.
namespace rwheel::ops {

struct Plugin {
    env::Program program;
    std::optional<base::Path> requirements;
};

struct Application {
    std::string name;
    base::Path folder;
    /// Where its environment is, or else where one is to be made.
    base::Path environment;
    bool has_environment = false;
    spec::SpecifierSet pythons;

    std::vector<base::Path> requirements;
    std::vector<std::string> packages;
    /// Takes the place of those two.
    std::optional<Workspace> project;
    bool retargets = false;

    std::optional<base::Path> entry;
    /// "custom node".
    std::string plugin_noun;
    std::vector<Plugin> plugins;

    /// Empty if it is not known.
    base::Path start_file;
    std::string start_arguments;
};

struct FolderContents {
    /// Empty unless the folder is that of a launcher with several applications.
    std::string launcher;
    /// The launcher's own, if it has downloaded that yet.
    std::optional<base::Path> uv;
    std::vector<Application> applications;
};

/// `runtime` chooses among files that are for one vendor. Throws if there is nothing to set up.
FolderContents recognise(const base::Path& folder, gpu::Runtime runtime);

} // namespace rwheel::ops
