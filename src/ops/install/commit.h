#pragma once

#include "base/error.h"
#include "env/verify/verdict.h"
#include "env/verify/verification.h"
#include "ops/locked_environment.h"
#include "wheel/stored_wheel.h"

namespace rwheel::ops {

/// Verification failed, and the environment is as it was.
class RolledBack : public base::Error {
public:
    /// At least one of the verdict's findings asks for the rollback.
    explicit RolledBack(env::Verdict verdict);

    /// The failure that the others follow from.
    [[nodiscard]] const env::Finding& cause() const;
    /// What failed and what it would have broken.
    [[nodiscard]] std::string story() const;

private:
    env::Verdict verdict_;
};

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
