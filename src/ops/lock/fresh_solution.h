#pragma once

#include "ops/backend/solve.h"

namespace rwheel::ops {

/// Solves for an empty environment, and reports the step.
Solution solve_afresh(const Context& context, const spec::Target& target, const Request& request,
                      resolver::SourceReader& sources,
                      const std::map<spec::PackageName, spec::Version>& preferences = {});

} // namespace rwheel::ops
