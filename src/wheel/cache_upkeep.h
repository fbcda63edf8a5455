#pragma once

#include "base/fs/path.h"
#include "base/reporter.h"
#include "spec/name.h"

#include <cstdint>
#include <vector>

/// Removal waits until no `Cache` on that folder is in use, in this process or another, and touches only the
/// entries of buckets, told by their names.
/// Environments lose nothing by it: they have links or copies of their own.
namespace rwheel::wheel {

struct CacheUsage {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

CacheUsage cache_size(const base::Path& root);
/// Removes the wheels, downloads and builds of `projects`, or everything if none is named, and returns what went.
CacheUsage clean_cache(const base::Path& root, const std::vector<spec::PackageName>& projects,
                       base::Reporter& reporter);
/// Removes what is of no more use: leftovers of killed runs, partial downloads, damaged wheels and what only
/// earlier releases used.
CacheUsage prune_cache(const base::Path& root, base::Reporter& reporter);

} // namespace rwheel::wheel
