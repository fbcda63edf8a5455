#pragma once

#include "backend/solve/solve.h"
#include "ops/request.h"

namespace rwheel::ops {

class SourceBuilder;

/// For a solve in which `sources` need not know the torch.
backend::Services services_of(const Context& context, resolver::SourceReader& sources);

/// Solves without a word.
Solution solve(const Context& context, const Request& request, const EnvironmentState& environment,
               SourceBuilder& sources);
/// The same as a step of its own, with all that the solution has to say.
Solution solve_as_step(const Context& context, const Request& request, const EnvironmentState& environment,
                       SourceBuilder& sources);

} // namespace rwheel::ops
