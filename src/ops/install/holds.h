#pragma once

#include "env/environment.h"
#include "env/state.h"
#include "ops/context.h"
#include "spec/name.h"

#include <set>
#include <vector>

namespace rwheel::ops {

/// Both return the names that are held afterwards. With no names, `hold` holds the installed torch set and `unhold`
/// releases everything.
std::set<spec::PackageName> hold(const Context& context, const env::Environment& environment,
                                 const std::vector<spec::PackageName>& names);
std::set<spec::PackageName> unhold(const Context& context, const env::Environment& environment,
                                   const std::vector<spec::PackageName>& names);

/// Throws if it is held.
void require_not_held(const spec::PackageName& name, const env::State& state, std::string_view command);

} // namespace rwheel::ops
