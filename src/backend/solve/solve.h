#pragma once

#include "backend/request.h"
#include "backend/solution.h"
#include "base/reporter.h"
#include "gpu/detect/machine.h"

#include <functional>

namespace rwheel::backend {

/// The outside world, as far as solving needs it.
struct Services {
    const catalogue::Catalogue& catalogue;
    index::Client& client;
    resolver::SourceReader& sources;
    /// The machine's GPUs; as files alone describe them, unless drivers are to be asked.
    std::function<const gpu::Machine&(bool ask_drivers)> machine;
    /// For the details of each attempt.
    base::Reporter& reporter;
    /// Tells `sources` which torch to read metadata with, so that no other is downloaded for that.
    std::function<void(const std::optional<TorchBuild>&)> expect_torch;
};

/// Chooses the backend and resolves as much of the goal on it as can be had. A goal that the installed packages already
/// meet asks neither an index nor a driver.
Solution solve(const Goal& goal, const Options& options, const EnvironmentState& environment, const Services& services);

} // namespace rwheel::backend
