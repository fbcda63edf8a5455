#pragma once

#include "ops/change/locked_environment.h"
#include "ops/change/plan.h"

/// A copy earlier on Python's path would hide the one that is being installed.
namespace rwheel::ops {

/// Throws for a user install that the venv would hide, and warns of any other such copy that is to stay.
void check_shadowing(const Plan& plan, const LockedEnvironment& place);

/// Once an installation has the packages, removes the user's own copies of them, as pip does, and adds that to
/// `changes`. It is a change of the user site, which `undo --user` takes back.
void remove_shadowing_copies(const LockedEnvironment& place, Changes& changes);

} // namespace rwheel::ops
