#pragma once

#include "base/reporter.h"
#include "env/packages/installed.h"
#include "env/packages/payload.h"
#include "env/state.h"
#include "env/transaction/checkouts.h"
#include "env/transaction/switch.h"

namespace rwheel::env {

/// A change to an environment that happens whole or not at all, whatever fails and whenever the process dies.
/// The caller holds the environment's lock.
class Transaction {
public:
    /// `before` is the environment's saved state. Nothing is written yet.
    Transaction(const Environment& environment, State before, base::Reporter& reporter,
                const Mover& mover = Mover::real());
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    /// Reverts it unless it was committed.
    ~Transaction();

    /// Has `move` take an editable's checkout to another commit at once, since it is built in place.
    void move_checkout(Checkout checkout, const std::function<void()>& move);
    /// Stages the change and writes the journal. Throws if another tool has changed one of its packages since
    /// `installed` was read.
    void stage(const Installed& installed, Change change, LinkMode link_mode);

    /// Adds files to the change while it is applied. False, with nothing done, if one would take the place of another.
    [[nodiscard]] bool extend(std::vector<Payload> added, LinkMode link_mode);

    /// These two may be called in turn, to look at either side of the change.
    void apply() const;
    void revert() const;

    /// Makes the applied change last, by saving `state` with `entry` in its history. What it replaced is kept for
    /// `undo`, and what older transactions replaced is let go to make room.
    void commit(State state, HistoryEntry entry);
    /// Reverts it for good.
    void roll_back();

    /// Whether staging took long, as another environment has the store's files.
    [[nodiscard]] bool has_copied_much() const { return has_copied_much_; }
    /// It exists once the change is staged.
    [[nodiscard]] base::Path work_folder() const { return journal_.work_folder(environment_); }

private:
    const Environment& environment_;
    base::Reporter& reporter_;
    const Mover& mover_;
    State before_;
    Journal journal_;
    bool is_open_ = false;
    bool has_copied_much_ = false;
    std::uint64_t replaced_bytes_ = 0;
    /// Once it is committed.
    std::optional<State> saved_;
};

/// Finishes or reverts the open transaction, if there is one, and removes work folders that are of no more use.
/// Returns whether it reverted one. `state` is the saved one.
bool recover(const Environment& environment, const State& state, base::Reporter& reporter,
             const Mover& mover = Mover::real());

/// Whether what the transaction replaced is still kept.
bool is_undoable(const HistoryEntry& entry, const Environment& environment);

/// What a past transaction replaced, which must be undoable: the files, laid out as they were, and the state.
base::Path replaced_tree(const HistoryEntry& entry, const Environment& environment);
State replaced_state(const HistoryEntry& entry, const Environment& environment);
Checkouts moved_checkouts(const HistoryEntry& entry, const Environment& environment, base::Reporter& reporter);

/// Makes a work folder that no history lists, and returns its tree. A recovery sets aside what is the user's there, and
/// removes the rest.
base::Path make_unlisted_work_folder(const base::Path& work);

} // namespace rwheel::env
