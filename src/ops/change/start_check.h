#pragma once

#include "env/state.h"
#include "env/verify/check_plan.h"
#include "ops/changes.h"
#include "ops/context.h"

namespace rwheel::ops {

/// How a GPU that works for plain Python fails for an application.
struct StartFault {
    std::string text;
    std::string remedy;
    /// Whether the start hook has no guard against that override, so that writing it may be the cure.
    bool lacks_hook = false;
};

/// Tries a GPU that has passed its checks again, with each variable that the environment's application or its start
/// script sets and that could change the card or its kernels. The start hook must be in place, as it is to cope.
std::optional<StartFault> check_start(const Context& context, const env::Environment& environment,
                                      const env::State& state, const env::GpuTarget& gpu, const ChangeOptions& options);

} // namespace rwheel::ops
