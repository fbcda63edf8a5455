#pragma once

#include "base/fs/temp_directory.h"
#include "base/os/process.h"
#include "env/environment.h"
#include "env/verify/check.h"

namespace rwheel::env {

/// The exception that has ended a Python.
struct ProgramFailure {
    CheckResult result;
    /// One that it has tried to start, and that is not on PATH.
    std::string absent_program;
    /// With which a check can repeat it, if it is of a package, and one of that package's files.
    std::optional<Use> use;
    std::string file;
    /// Whether it has taken something from its standard input.
    bool has_read = false;
};

struct WatchedRun {
    base::Ending ending;
    /// The last in a Python of the environment, if the command has failed too.
    std::optional<ProgramFailure> failure;
};

/// Runs the command in the foreground. Each Python below it gets a `sitecustomize` through PYTHONPATH, so nothing in
/// the environment changes; one that is started with `-I` or `-E` is not watched.
WatchedRun run_watched(base::Command command, const Environment& environment);

} // namespace rwheel::env
