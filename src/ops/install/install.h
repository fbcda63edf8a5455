#pragma once

#include "env/environment.h"
#include "ops/change/locked_environment.h"
#include "ops/changes.h"
#include "ops/request.h"

namespace rwheel::ops {

/// Thrown under `ChangeOptions::may_defer` by a change that must be checked at once, while earlier ones have not been.
/// Nothing has changed.
struct NeedsVerdict : std::exception {};

/// Reaches as much of the goal as can be had, in one transaction: it throws with the environment as it was, or returns
/// with all of it done.
Changes reach(LockedEnvironment& place, const Request& request);

/// The same for an environment that is yet to be locked, which it need not be if the goal is met.
Changes install(const Context& context, const env::Environment& environment, const Request& request,
                const ChangeOptions& options);

/// A folder is otherwise always built again. With this it stays while what it declares is as it was, as in uv.
Goal keeping_current_folders(Goal goal, const env::Installed& installed);

} // namespace rwheel::ops
