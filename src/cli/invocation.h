#pragma once

#include "base/os/process.h"
#include "cli/options/arguments.h"
#include "ops/shim/uv_shim.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::cli {

/// How rwheel was started: under its own name, or in the place of pip or uv.
struct Invocation {
    /// The tool that the caller believes it is running.
    Dialect tool = Dialect::Native;
    /// The interpreter that ran `python -m pip` or the like; empty if none did.
    std::string python;
    /// Its `sys.path`.
    std::vector<base::Path> python_path;
    /// Set if this program lies where a launcher's uv was.
    std::optional<ops::UvShim> uv;
    /// The arguments as the caller wrote them.
    std::vector<std::string> words;
    /// The folder that they were given in, once a command may have left it.
    base::Path start;

    static Invocation from(std::vector<std::string> words);

    /// What `--version` prints. A shim starts as the real tool would, since launchers check that.
    [[nodiscard]] std::string version_text(const std::function<env::Environment()>& environment) const;
    /// Hands the whole command line to the tool that rwheel stands in for, and exits as that does.
    [[noreturn]] void pass_on(bool without_sync = false) const;
    /// The real tool follows `--directory` itself.
    void return_to_start() const;
    /// The command that does so. Throws for a uv that is not installed.
    [[nodiscard]] base::Command real_command() const;
    [[nodiscard]] bool has_real_tool() const;
    /// Throws if there is none.
    [[nodiscard]] base::Path real_uv() const;
};

/// Runs the real tool for a part of the work, passes its output on, and returns its exit status.
int run_real_tool(const base::Command& command);

} // namespace rwheel::cli
