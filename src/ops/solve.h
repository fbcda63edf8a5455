#pragma once

#include "backend/request.h"
#include "backend/solution.h"
#include "backend/solve/solve.h"
#include "gpu/hardware.h"
#include "ops/context.h"

namespace rwheel::ops {

class SourceBuilder;

using backend::Asker;
using backend::Demand;
using backend::Demands;
using backend::EnvironmentState;
using backend::Goal;
using backend::Options;
using backend::PassedBackend;
using backend::Placeholder;
using backend::Rank;
using backend::Request;
using backend::Solution;

/// For a solve in which `sources` need not know the torch.
backend::Services services_of(const Context& context, resolver::SourceReader& sources);

/// Solves without a word.
Solution solve(const Context& context, const Request& request, const EnvironmentState& environment,
               SourceBuilder& sources);
/// The same as a step of its own, with all that the solution has to say.
Solution solve_as_step(const Context& context, const Request& request, const EnvironmentState& environment,
                       SourceBuilder& sources);

/// The cards that `gpu`, a value of `--gpu`, stands for; the CPU if it names a build, or no index serves them.
gpu::Hardware hardware_for(const Context& context, const std::string& gpu, spec::Os system, bool may_detect = true);

void report(const backend::Message& message, base::Reporter& reporter);
/// For a setting of pip's or uv's that rwheel cannot follow.
base::Error unsupported_setting(std::string_view origin);

} // namespace rwheel::ops
