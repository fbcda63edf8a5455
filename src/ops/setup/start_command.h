#pragma once

#include "ops/context.h"
#include "ops/workspace/applications.h"

namespace rwheel::ops {

/// How to start an application with one environment.
struct StartCommand {
    /// Where it is to be run.
    base::Path folder;
    /// Nothing if the file is a script that finds the environment itself.
    std::optional<base::Path> python;
    /// Its file is empty if none is known.
    StartFile start;
};

/// The application's own script where that would work, since it holds the user's settings.
StartCommand start_command(const Context& context, const Application& application, const env::Environment& environment);

} // namespace rwheel::ops
