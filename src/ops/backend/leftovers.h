#pragma once

#include "ops/backend/job.h"

#include <set>

namespace rwheel::ops::backend {

/// The installed packages that served only a torch which `resolution` replaces.
std::set<spec::PackageName> leftovers(const Job& job, const resolver::Resolution& resolution, bool backend_changed);

} // namespace rwheel::ops::backend
