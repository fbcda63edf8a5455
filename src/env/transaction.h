#pragma once

#include "base/reporter.h"
#include "env/installed.h"
#include "env/link_mode.h"
#include "env/payload.h"
#include "env/state.h"
#include "env/switch.h"

namespace rwheel::env {

/// A change to an environment that happens whole or not at all, whatever fails and whenever the process dies.
/// The caller holds the environment's lock.
class Transaction {
public:
    /// Stages the change and writes the journal. The environment, whose saved state is `before`, is not touched yet.
    Transaction(const Environment& environment, const Installed& installed, State before, Change change,
                LinkMode link_mode, base::Reporter& reporter, const Mover& mover = Mover::real());
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    /// Reverts it unless it was committed.
    ~Transaction();

    /// These two may be called in turn, to look at either side of the change.
    void apply() const;
    void revert() const;

    /// Makes the applied change last, by saving `state` with `entry` in its history. What it replaced is kept for
    /// `undo`, and what older transactions replaced is let go to make room.
    void commit(State state, HistoryEntry entry);

private:
    const Environment& environment_;
    base::Reporter& reporter_;
    const Mover& mover_;
    Journal journal_;
    std::uint64_t replaced_bytes_ = 0;
    /// Once it is committed.
    std::optional<State> saved_;
};

/// Finishes or reverts the open transaction, if there is one, and removes work folders that are of no more use.
/// Returns whether it reverted one. `state` is the saved one.
bool recover(const Environment& environment, const State& state, const Mover& mover = Mover::real());

/// What a past transaction replaced.
struct Replaced {
    Payload files;
    State state;
};

/// `entry` must still have its work folder.
Replaced replaced_by(const HistoryEntry& entry, const Environment& environment);

} // namespace rwheel::env
