#pragma once

#include "ops/change/locked_environment.h"
#include "ops/request.h"

namespace rwheel::ops {

/// A failed build or import is a proof against a release of `planned`. This rules the first of the error's culprits out
/// for which demands can give way. If there is none, the plug-ins' imports give way. False if they have already.
bool do_without_culprit(const base::Error& error, const resolver::Resolution& planned, LockedEnvironment& place,
                        Request& request);

/// The packages that a plug-in's line limits, or a package that such a line names. None unless the application comes
/// first.
env::Names held_back_by_plugins(const Goal& goal, const resolver::Resolution& planned);

} // namespace rwheel::ops
