#pragma once

#include "env/verify/verdict.h"
#include "ops/change/locked_environment.h"

namespace rwheel::ops {

/// Why a verdict forbids its change, from the failure that explains the others.
std::string story_of(const env::Verdict& verdict);

/// Why a repair found no cure.
struct FailedRepair {
    int trials = 0;
    /// What stood in the way of versions that might have worked, each a sentence.
    std::vector<std::string> obstacles;
    /// A step that would clear the first of them; may be empty.
    std::string remedy;
};

/// For a change that has been rolled back because of `verdict`: notes that in the history, and throws the error.
[[noreturn]] void refuse(LockedEnvironment& place, env::HistoryEntry entry, const env::Verdict& verdict,
                         const FailedRepair& repair = {});

} // namespace rwheel::ops
