#pragma once

#include "ops/change/locked_environment.h"
#include "ops/request.h"

namespace rwheel::ops {

/// A failed build or import is a proof against a release of `planned`. This rules the first of the error's culprits out
/// for which demands can give way. If there is none, the plug-ins' imports give way. False if they have already.
bool do_without_culprit(const base::Error& error, const resolver::Resolution& planned, LockedEnvironment& place,
                        Request& request);

} // namespace rwheel::ops
