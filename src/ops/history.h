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

/// Takes back all that came from one folder or requirements file, whatever has been installed since. `owner` is its
/// path or its last part. It refuses before it changes anything if the rest of the environment needs some of that.
Changes undo_all_from(const Context& context, const env::Environment& environment, const std::string& owner,
                      const ChangeOptions& options);

/// Gives up what is kept for `undo`, and returns its size.
std::uint64_t forget_replaced_files(const Context& context, const env::Environment& environment);

/// Removes rwheel's own files from a folder that is to be shipped, such as a `--target`. What it has set aside stays.
void forget_history(const Context& context, const env::Environment& environment);

} // namespace rwheel::ops
