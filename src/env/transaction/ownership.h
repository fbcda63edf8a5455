#pragma once

#include "base/reporter.h"
#include "env/environment.h"
#include "env/packages/installed.h"
#include "env/packages/payload.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::env {

/// A change in which each path has one fate.
struct FileChange {
    /// From the environment's root. Some may be absent already.
    std::vector<std::string> removed;
    std::uint64_t removed_bytes = 0;
    /// No two have the same file.
    std::vector<Payload> added;
};

/// Settles the files that several distributions claim.
///
/// A file that a remaining distribution lists is never removed. One that is overwritten is kept in
/// `.rwheel/shadowed/` under its hash, and comes back when the distribution that overwrote it leaves.
FileChange assign_owners(Change change, const Environment& environment, const Installed& installed,
                         base::Reporter& reporter);

/// Removes the kept files that no installed distribution lists, and returns their size. The caller holds the lock.
std::uint64_t prune_shadowed(const Environment& environment);

} // namespace rwheel::env
