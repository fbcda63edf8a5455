#pragma once

#include "env/environment.h"
#include "ops/context.h"
#include "ops/pythons/choice.h"

#include <optional>
#include <string>

namespace rwheel::ops {

/// Which environment a command is about.
struct EnvironmentChoice {
    enum class Otherwise {
        Fail,
        UseFirstPython, ///< For commands that only read.
        CreateVenv,     ///< `.venv` in the current folder.
    };

    /// `--python`; empty if it was not given.
    std::string python;
    bool system = false;
    bool user = false;
    std::optional<base::Path> target;
    std::optional<base::Path> prefix;
    std::optional<base::Path> root;
    /// `--path`: only the packages in these count.
    std::vector<base::Path> paths;
    /// Whether `PYTHONPATH` and the user site count, as they do for Python and for pip, and not for uv.
    bool sees_callers_path = false;
    /// `sys.path` of the Python that has started a shim, if that is `python`.
    std::vector<base::Path> told_path;
    /// pip's ways: a prefix or a root gets only what the interpreter lacks, and an installation that cannot be written
    /// to gives way to the user site.
    bool installs_as_pip = false;
    /// Whether `nearest_setup_environment` counts, which pip and uv know nothing of.
    bool knows_applications = false;
    /// What to do when none is named or active.
    Otherwise otherwise = Otherwise::Fail;
    /// With `CreateVenv`: a run that must change nothing gets a venv that is empty because it does not exist.
    bool dry_run = false;
    /// With `CreateVenv`: see `PythonNeeds`.
    decltype(PythonNeeds::shortfall) shortfall;

    /// Whether the interpreter's own environment is not the one that is meant.
    [[nodiscard]] bool names_a_folder() const { return target || prefix || root || !paths.empty(); }
};

/// Finds the environment, and reverts any transaction that was cut short in it.
env::Environment open_environment(const Context& context, const EnvironmentChoice& choice);

/// Makes a venv and says so, or opens the one that another command has just made there. A dry run only plans it.
env::Environment new_venv(const Context& context, const base::Path& folder, const env::Interpreter& interpreter,
                          bool dry_run);

/// The environment that `setup` uses in `folder`, if rwheel has worked on it. It may miss a `.venv`, which is found
/// anyway.
std::optional<base::Path> setup_environment_in(const base::Path& folder);
/// The same for the current folder or one above, unless a `.venv` is nearer.
std::optional<base::Path> nearest_setup_environment();

/// Whether one is named or active, so that `otherwise` has no say.
bool has_environment(const EnvironmentChoice& choice);

} // namespace rwheel::ops
