#pragma once

#include "ops/backend/solve.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

struct TorchProblem {
    /// "wrong-backend", "mismatched-set", "missing-device-wheel", "slot-clash", "known-fault", "suggestion" or
    /// "machine".
    std::string kind;
    std::string text;
    std::string remedy;
    /// It is worth knowing, but nothing is broken, and `mend` leaves it.
    bool advice_only = false;
};

struct TorchSetReport {
    std::vector<TorchProblem> problems;
    /// `settings` with what mends all the problems that are more than advice; nothing if there are none.
    std::optional<Request> mend;
    gpu::Runtime runtime = gpu::Runtime::Cpu;
    std::vector<std::string> architectures;
};

/// What is wrong with the installed torch, its companions and the slots, for this machine. It asks no index.
TorchSetReport examine_torch_set(const Context& context, const Request& settings, const EnvironmentState& surroundings);

} // namespace rwheel::ops
