#pragma once

#include "env/verify/verdict.h"
#include "ops/doctor/doctor.h"

namespace rwheel::ops {

/// An environment's torch, as `doctor` has seen it.
struct TorchHealth {
    const env::Environment& environment;
    const env::Installed& installed;
    const env::State& state;
    env::GpuTarget gpu;
    const env::Verdict& verdict;
    /// Whether the environment may set a mask.
    bool may_mask = true;
};

/// Adds what keeps torch from its GPU, on the machine or in the checks, and the settings that would speed it up.
void examine_gpu(const Context& context, const TorchHealth& torch, Examination& examination);

} // namespace rwheel::ops
