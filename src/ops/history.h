#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/context.h"

namespace rwheel::ops {

struct PastTransaction {
    env::HistoryEntry entry;
    /// Whether the files that it replaced are still kept.
    bool undoable = false;
};

/// Oldest first.
std::vector<PastTransaction> history(const env::Environment& environment);

/// Takes back the last transaction that still stands, without the network. Doing it again goes further back.
Changes undo(const Context& context, const env::Environment& environment, const ChangeOptions& options);

/// Gives up what is kept for `undo`, and returns its size.
std::uint64_t forget_replaced_files(const Context& context, const env::Environment& environment);

} // namespace rwheel::ops
