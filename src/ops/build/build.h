#pragma once

#include "base/fs/temp_directory.h"
#include "base/text/json.h"
#include "env/environment.h"
#include "ops/context.h"
#include "ops/solve.h"
#include "spec/pyproject.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

/// What every build of one command has in common.
struct BuildSetting {
    Context context;
    env::Interpreter interpreter;
    Request request;
    /// What an isolated build gets, and the one that any other sees. Until the request is solved, both are the
    /// installed one.
    std::optional<backend::TorchBuild> torch;
    std::optional<backend::TorchBuild> installed_torch;
};

struct BuildJob {
    /// For messages: "docopt-0.6.2.tar.gz".
    std::string title;
    base::Path folder;
    spec::BuildSystem system;
    bool editable = false;
    /// `KEY=VALUE`.
    std::vector<std::string> config_settings;
};

/// A project with its build requirements installed, whose backend can be called (PEP 517, 660).
/// A hook that fails throws with the end of its log.
class Build {
public:
    Build(const BuildSetting& setting, BuildJob job);

    /// The text of METADATA; nothing if the backend can tell only by building the wheel.
    std::optional<std::string> metadata();
    /// It lasts as long as this does.
    base::Path wheel();
    /// Whether the wheel may be linked against a torch, and so is of no use beside another.
    [[nodiscard]] bool uses_torch() const noexcept { return uses_torch_; }

private:
    void isolate();
    void provide(const std::vector<std::string>& requirements);
    /// `stem` lacks the `wheel` or `editable` that ends each hook's name.
    base::Json call(const std::string& stem, const std::optional<base::Path>& output);

    const BuildSetting& setting_;
    BuildJob job_;
    base::TempDirectory scratch_;
    /// Nothing without isolation.
    std::optional<env::Environment> venv_;
    std::vector<std::string> provided_;
    /// The `.dist-info` that `metadata` had the backend write, which the wheel must then agree with.
    std::optional<base::Path> prepared_;
    bool uses_torch_ = false;
};

} // namespace rwheel::ops
