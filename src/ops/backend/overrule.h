#pragma once

#include "ops/backend/job.h"

#include <functional>

namespace rwheel::ops::backend {

/// The request without its upgrades and reinstalls of the installed packages for which `is_kept` holds.
Request sparing(const Job& job, const std::function<bool(const spec::PackageName&)>& is_kept);

/// The request as holds overrule it, saying so. Throws if it pins a held package to another version.
Request under_holds(const Job& job);

} // namespace rwheel::ops::backend
