#pragma once

#include "base/file_lock.h"
#include "base/temp_directory.h"

#include <mutex>
#include <optional>
#include <string_view>

namespace rwheel::wheel {

/// The cache folder, which any number of processes share. Making one touches no disk.
///
/// It holds buckets named `KIND-vN`, so that releases with different formats never read each other's files. What is
/// in a bucket appears by rename. Each user holds a shared lock from its first use on, and only the holder of the
/// exclusive lock removes anything that is whole (see cache_upkeep.h).
///
/// Those rules have a version too, stated in the last line of `CACHEDIR.TAG`, and a newer one is refused.
class Cache {
public:
    explicit Cache(const base::Path& root);

    /// Whether rwheel has ever used this folder as its cache.
    static bool is_cache(const base::Path& folder);
    /// Throws if a newer rwheel shares this folder by other rules.
    static void require_known_format(const base::Path& folder);

    [[nodiscard]] const base::Path& root() const noexcept { return root_; }
    /// The folder of a bucket such as "verdicts-v1", which may not exist yet.
    [[nodiscard]] base::Path bucket(std::string_view name) const;
    /// A place to work on the cache's file system. One that a kill leaves behind goes at the next prune.
    [[nodiscard]] base::TempDirectory temp_directory(std::string_view prefix) const;

    static constexpr std::string_view lock_name = "rwheel.lock";
    static constexpr std::string_view temp_bucket = "temp-v1";
    static constexpr std::string_view partial_bucket = "partial-v1";
    /// After a project's name, for the file that holds the metadata of a build, so that `clean_cache` knows it.
    static constexpr std::string_view fields_extension = ".fields";

private:
    base::Path root_;
    mutable std::mutex mutex_;
    mutable std::optional<base::FileLock> lock_;
};

} // namespace rwheel::wheel
