#pragma once

#include "env/transaction/journal.h"
#include "spec/name.h"

#include <set>

namespace rwheel::env {

/// What pip or another tool has done to an environment since a transaction was opened. That tool's result stands when
/// the transaction is reverted.
struct Interference {
    /// The transaction's packages that it has installed or removed, or that what it installed counts on.
    std::set<spec::PackageName> packages;
    /// The files that must stay in the environment, and those that must not come back to it; see `file_key`.
    std::set<std::string> staying;
    std::set<std::string> not_returning;

    /// Gives the same answer at any point of a revert.
    static Interference find(const Environment& environment, const Journal& journal);
};

} // namespace rwheel::env
