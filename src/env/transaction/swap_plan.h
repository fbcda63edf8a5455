#pragma once

#include "env/transaction/journal.h"
#include "env/transaction/ownership.h"

#include <vector>

namespace rwheel::env {

/// The fewest renames that make `change`. A folder moves whole only if everything in it but bytecode is leaving,
/// since users keep downloaded models in package folders, and distributions share them.
/// Throws if a file would have to take the place of a folder that stays, or the reverse.
std::vector<Swap> plan_swaps(const FileChange& change, const Environment& environment);

} // namespace rwheel::env
