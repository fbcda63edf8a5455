#pragma once

#include "backend/request.h"
#include "backend/solution.h"
#include "gpu/detect/machine.h"

namespace rwheel::backend {

struct TorchProblem {
    /// "wrong-backend", "mismatched-set", "missing-device-wheel", "slot-clash", "known-fault" or "suggestion".
    std::string kind;
    std::string text;
    std::string remedy;
    /// It is worth knowing, but nothing is broken, and `mend` leaves it.
    bool advice_only = false;
};

struct TorchSetReport {
    std::vector<TorchProblem> problems;
    /// `settings` with what mends all the problems that are more than advice; nothing if there are none.
    std::optional<Goal> mend;
    /// The installed torch, with the targets here that it should be able to use.
    catalogue::Situation build;
    /// The bridge to the GPU that is in use, if any. One may replace some of torch's files.
    std::string bridge;
    /// The releases, as `NAME==VERSION`, whose pins on the torch set `--retarget` has set aside.
    std::vector<std::string> unpinned;
    /// The extensions that are known to be built for another torch, with what for.
    std::map<spec::PackageName, gpu::Fit> stranded;
};

/// What is wrong with the installed torch, its companions and the variants, for this machine. It asks no index.
TorchSetReport examine_torch_set(const catalogue::Catalogue& catalogue, const Request& settings,
                                 const EnvironmentState& environment, const gpu::Machine& machine);

} // namespace rwheel::backend
