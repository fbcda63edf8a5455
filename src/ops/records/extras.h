#pragma once

#include "env/packages/installed.h"
#include "env/state.h"

#include <map>
#include <vector>

namespace rwheel::ops {

using Extras = std::map<spec::PackageName, std::vector<spec::PackageName>>;

/// The extras in force: those that the user or rwheel asked for, and those that these lead to.
Extras active_extras(const env::Installed& installed, const env::State& state, const spec::Target& target);

} // namespace rwheel::ops
