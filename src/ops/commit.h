#pragma once

#include "env/verification.h"
#include "ops/locked_environment.h"
#include "wheel/stored_wheel.h"

namespace rwheel::ops {

/// A change with everything fetched and built, so that only the disk and verification can still stop it.
struct PreparedChange {
    Changes summary;
    env::Change files;
    /// What the environment will remember if the change stands.
    env::State state;
    std::vector<wheel::StoredWheel> wheels;
    /// `changed` and `former_modules` follow from the rest.
    env::ChangeFacts facts;
    /// The history entry that it takes back, if it is an undo.
    std::int64_t undoes = 0;
};

/// The history entry of a change that stands.
env::HistoryEntry history_entry(const LockedEnvironment& place, const PreparedChange& change);

/// Applies the change in `transaction`, verifies it, and commits it; or rolls it back, notes that in the history, and
/// throws `RolledBack`.
void commit(LockedEnvironment& place, env::Transaction& transaction, PreparedChange change, VerifyMode mode);

} // namespace rwheel::ops
