#pragma once

#include "env/verify/verdict.h"
#include "ops/change/locked_environment.h"
#include "ops/records/former_venv.h"

/// The venv that a switch of Python fills is empty, so only the old one can tell how things were.
namespace rwheel::ops {

/// Of each group of variants, the one whose files it has. The switch holds these.
env::Names variants_in_force(const FormerVenv& former, const catalogue::Catalogue& catalogue);

/// During a switch, puts each package after those whose files it had overwritten.
void order_as_before_switch(const env::Environment& environment,
                            std::vector<const resolver::ResolvedPackage*>& packages);

/// During a switch, only warns of what did not import in the old venv either.
void excuse_broken_before_switch(const LockedEnvironment& place, env::Verdict& verdict);

} // namespace rwheel::ops
