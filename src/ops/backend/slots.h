#pragma once

#include "ops/backend/job.h"

#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// What settling the slots has come to.
struct SlotOutcome {
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
    /// A second resolution with these may do better: they move a filler to the version asked of a name it stands for.
    std::vector<resolver::Demand> demands;
    /// Installed fillers whose files a rival has overwritten.
    std::set<spec::PackageName> damaged;
};

/// Leaves one distribution in each slot that the solution touches, and turns the other names into markers.
SlotOutcome settle_slots(const Job& job, const gpu::Situation& situation, Solution& solution);

/// The one of `rivals` that is to fill the slot. `torch` may be null.
spec::PackageName best_filler(const Job& job, const gpu::VariantGroup& slot,
                              const std::vector<spec::PackageName>& rivals, const spec::CoreMetadata* torch,
                              gpu::Runtime runtime);

} // namespace rwheel::ops::backend
