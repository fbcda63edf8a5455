#pragma once

#include "backend/request.h"
#include "backend/solution.h"
#include "gpu/hardware.h"
#include "ops/context.h"

namespace rwheel::ops {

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

/// The cards that `gpu`, a value of `--gpu`, stands for; the CPU if it names a build, or no index serves them.
gpu::Hardware hardware_for(const Context& context, const std::string& gpu, spec::Os system, bool may_detect = true);

/// For `GpuTarget::cards`: those that a torch `build` is for, or else those of `hardware_for`.
std::function<std::vector<std::string>()> cards_for(const Context& context, const catalogue::Situation& build,
                                                    const std::string& gpu);

void report(const backend::Message& message, base::Reporter& reporter);
/// For a setting of pip's or uv's that rwheel cannot follow.
base::Error unsupported_setting(std::string_view origin);

} // namespace rwheel::ops
