#pragma once

#include "env/python/interpreter.h"
#include "ops/context.h"
#include "ops/request.h"

namespace rwheel::ops {

/// What the solution means for builds.
struct BuildTarget {
    /// The torch that the environment will have, and the GPUs that it is for.
    catalogue::Situation torch;
    /// The same for what needs a GPU and no torch.
    catalogue::Situation gpu;
    /// See `BuildOptions::cards`.
    std::map<spec::PackageName, std::vector<std::string>> cards;
    /// Of the solution's packages.
    std::map<spec::PackageName, spec::Version> versions;
};

/// What every build of one command has in common.
struct BuildSetting {
    Context context;
    env::Interpreter interpreter;
    Request request;
    /// What a build gets. Until the request is solved it is the one that the solver expects.
    std::optional<backend::TorchBuild> torch;
    std::optional<backend::TorchBuild> installed_torch;
    /// Nothing until then, while only metadata is read.
    std::optional<BuildTarget> target;

    /// Whether the torch that builds get is the one that is installed.
    [[nodiscard]] bool torch_is_installed() const {
        return torch && installed_torch && torch->to_string() == installed_torch->to_string();
    }
};

} // namespace rwheel::ops
