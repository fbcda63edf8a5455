#pragma once

#include "env/packages/payload.h"
#include "ops/change/locked_environment.h"

namespace rwheel::ops {

/// Takes out of `change`, with a warning, all that would land on or in a file or folder of a `--target` folder that no
/// installed package lists.
void spare_users_modules(const LockedEnvironment& place, env::Change& change);

} // namespace rwheel::ops
