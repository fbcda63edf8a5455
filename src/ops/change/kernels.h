#pragma once

#include "env/mask/override_guard.h"
#include "ops/change/locked_environment.h"

namespace rwheel::ops {

/// The guard for the torch that is there now that `changed` have changed. Nothing unless torch has its kernels in
/// packages of their own, since only those tell which it lacks.
std::optional<env::OverrideGuard> override_guard_after(const LockedEnvironment& place,
                                                       const std::set<spec::PackageName>& changed);

} // namespace rwheel::ops
