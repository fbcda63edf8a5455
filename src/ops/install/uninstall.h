#pragma once

#include "env/packages/installed.h"
#include "ops/changes.h"
#include "ops/context.h"

#include <vector>

namespace rwheel::ops {

/// One transaction, and another for copies in the user site. A name that is not installed gets a warning.
Changes uninstall(const Context& context, const env::Environment& environment,
                  const std::vector<spec::PackageName>& names, const ChangeOptions& options);

/// Whether `--user` put it there.
bool is_in_user_site(const env::Distribution& distribution, const env::Interpreter& interpreter);

} // namespace rwheel::ops
