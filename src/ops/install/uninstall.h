#pragma once

#include "ops/changes.h"
#include "ops/context.h"

#include <vector>

namespace rwheel::ops {

/// One transaction. A name that is not installed gets a warning.
Changes uninstall(const Context& context, const env::Environment& environment,
                  const std::vector<spec::PackageName>& names, const ChangeOptions& options);

} // namespace rwheel::ops
