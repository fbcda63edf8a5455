#pragma once

#include "ops/build/source_builder.h"
#include "ops/change/commit.h"
#include "ops/change/plan.h"

namespace rwheel::ops {

/// What the environment should remember of a solution, whether or not any file changes.
env::State state_after(const Solution& solution, const Plan& plan, env::State state, env::Requests requests);
/// Notes why each package that rwheel installed is not another.
void record_choices(const Solution& solution, env::State& state);

/// Fetches and builds what the plan installs, and lays it out. Only editables' checkouts move yet, in `transaction`.
PreparedChange prepare(const Context& context, const LockedEnvironment& place, const Solution& solution,
                       const Plan& plan, env::State state, SourceBuilder& sources, env::Transaction& transaction,
                       VerifyMode verification);

/// For a plan that only removes.
PreparedChange prepare_removal(const LockedEnvironment& place, const Plan& plan);

/// For a change that leaves torch as it is.
env::GpuTarget gpu_of_installed(const LockedEnvironment& place);

} // namespace rwheel::ops
