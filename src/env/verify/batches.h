#pragma once

#include "env/environment.h"
#include "env/verify/check.h"

namespace rwheel::env {

/// The numbers of checks that share a process, in order.
using Batch = std::vector<std::size_t>;

struct Schedule {
    std::vector<Batch> batches;
    /// One of them, whose checks load numba. A package may compile for a minute as it loads, and its users then find
    /// the result, so they take turns, and hold no others up.
    Batch in_turn;
};

/// Deals checks to `processes` batches, or to two if that is one. Those that load torch share the first, since that is
/// most of what they cost. In each, a check comes after those whose modules it loads, and those on the GPU come last.
Schedule schedule_of(const std::vector<Check>& checks, const Environment& environment, unsigned processes);

/// The sources that the batches will probably load and that have no bytecode, from the site folder. The first batch's
/// come first, and each batch's last to first, so that a compiler meets the imports and does not race them.
std::vector<std::string> sources_to_compile(const std::vector<Check>& checks, const std::vector<Batch>& batches,
                                            const Environment& environment);

} // namespace rwheel::env
