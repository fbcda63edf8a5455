#pragma once

#include "ops/locked_environment.h"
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

/// Throws unless each file of the solution is from the index that it is tied to, and has the hash that a plug-in gives.
void check_sources(const Context& context, const Needs& needs, const resolver::Resolution& solution);

/// Whether the wheel that rwheel installed is known to be none that the line's hashes allow.
bool has_other_hash(const spec::UserRequirement& line, const LockedEnvironment& place);

} // namespace rwheel::ops
