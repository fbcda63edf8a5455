#pragma once

#include "env/environment.h"
#include "env/state.h"
#include "ops/context.h"

namespace rwheel::ops {

struct PastTransaction {
    env::HistoryEntry entry;
    /// Whether the files that it replaced are still kept.
    bool undoable = false;
};

/// Oldest first.
std::vector<PastTransaction> history(const env::Environment& environment);

/// Gives up what is kept for `undo`, and returns its size.
std::uint64_t forget_replaced_files(const Context& context, const env::Environment& environment);

/// Removes rwheel's own files from a folder that is to be shipped, such as a `--target`. What it has set aside stays.
void forget_history(const Context& context, const env::Environment& environment, bool made_uv_lock);

} // namespace rwheel::ops
