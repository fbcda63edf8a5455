#pragma once

#include "base/fs/temp_directory.h"
#include "base/os/process.h"
#include "base/text/json.h"
#include "env/environment.h"
#include "ops/build/recipe.h"
#include "spec/pyproject.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

struct BuildJob {
    /// For messages: "docopt-0.6.2.tar.gz".
    std::string title;
    base::Path folder;
    spec::BuildSystem system;
    bool editable = false;
    /// `KEY=VALUE`.
    std::vector<std::string> config_settings;
    Recipe recipe;
    /// Asked first for its build requirements.
    spec::Places places;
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
    /// Whether it could not do without a torch that it had not declared.
    [[nodiscard]] bool needed_torch() const noexcept { return needed_torch_; }

private:
    void isolate();
    /// False if it is not one that builds are known to forget, or has been supplied already.
    bool supply_module(const std::string& module);
    void prepare_compilers();
    [[nodiscard]] base::Command command_for(const base::Json& request) const;
    void provide(const std::vector<std::string>& requirements);
    /// `stem` lacks the `wheel` or `editable` that ends each hook's name.
    base::Json call(const std::string& stem, const std::optional<base::Path>& output, const std::string& activity);

    const BuildSetting& setting_;
    BuildJob job_;
    base::TempDirectory scratch_;
    /// Nothing without isolation.
    std::optional<env::Environment> venv_;
    std::vector<std::string> provided_;
    /// The `.dist-info` that `metadata` had the backend write, which the wheel must then agree with.
    std::optional<base::Path> prepared_;
    /// What leads to AMD's compiler; each goes before the value that the variable has.
    Variables rocm_;
    bool uses_torch_ = false;
    bool needed_torch_ = false;
    bool has_borrowed_torch_ = false;
};

} // namespace rwheel::ops
