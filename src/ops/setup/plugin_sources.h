#pragma once

#include "ops/change/locked_environment.h"
#include "ops/setup/needs.h"

namespace rwheel::ops {

/// Makes what only one plug-in needs come from where that plug-in's file says, and nothing else.
///
/// A request has one list of indexes, so each such plug-in is first solved by itself on its own. `needs.request` then
/// ties those packages to their index, and pins them, as another version could need a name that is tied to none. A line
/// that cannot be had from there moves from `needs.optional` to `needs.findings`.
///
/// `others` is the solution for the application and the plug-ins that are not in `needs.own_sources`.
void follow_own_sources(const LockedEnvironment& place, const resolver::Resolution& others, Needs& needs);

/// See `Goal::check_sources`: each file is to be from the index that it is tied to, with the hash that a plug-in gives.
decltype(Goal::check_sources) source_check(const Context& context, const Needs& needs);

} // namespace rwheel::ops
