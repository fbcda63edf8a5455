#pragma once

#include "env/packages/sites.h"

namespace rwheel::env {

/// Those of the site's `stashes` that pip or uv wrote. The others only have names that start alike, as `~backup` does.
std::vector<base::Path> installers_stashes(const Site& site);

} // namespace rwheel::env
