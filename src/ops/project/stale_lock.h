#pragma once

#include "ops/project/workspace.h"

namespace rwheel::ops {

/// How the files differ from what the lock was made of, as far as it bears on this platform; empty if they do not.
std::string why_stale(const Workspace& workspace, const spec::UvLock& lock, const spec::MarkerEnvironment& markers);

} // namespace rwheel::ops
