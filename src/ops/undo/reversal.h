#pragma once

#include "ops/change/locked_environment.h"

namespace rwheel::ops {

/// What one `undo` takes back.
struct Reversal {
    /// Newest first.
    std::vector<env::HistoryEntry> entries;
    /// Packages that were absent before some other change, and are to be so again.
    env::Names leaving;
    /// Packages of the entries that stay as they are now.
    env::Names staying;

    /// Throws unless the entries' files are kept, and each package is as the newest that touched it has left it.
    void require_possible(const LockedEnvironment& place) const;
    [[nodiscard]] Changes changes(const env::Installed& installed) const;
    [[nodiscard]] env::State state_after(const LockedEnvironment& place) const;
    /// One transaction, which saves `state`.
    void carry_out(LockedEnvironment& place, env::State state) const;
    /// Calls `look` while the files are as it would leave them.
    void try_out(const LockedEnvironment& place, const std::function<void()>& look) const;
    /// All that it moves.
    [[nodiscard]] env::Names names() const;

private:
    [[nodiscard]] env::Change files(const LockedEnvironment& place) const;
};

} // namespace rwheel::ops
