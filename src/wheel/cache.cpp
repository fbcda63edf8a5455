#include "wheel/cache.h"

#include "base/error.h"

namespace rwheel::wheel {
namespace {

/// Backup tools skip a folder with this file (https://bford.info/cachedir/).
constexpr std::string_view tag_name = "CACHEDIR.TAG";
constexpr std::string_view tag = "Signature: 8a477f597d28d172789f06886806bc55\n";

} // namespace

bool Cache::is_cache(const base::Path& folder) {
    return base::exists(folder / lock_name);
}

Cache::Cache(const base::Path& root) : root_(base::absolute_path(root)) {}

base::Path Cache::bucket(std::string_view name) const {
    const std::scoped_lock guard(mutex_);
    if (!lock_) {
        try {
            lock_ = base::FileLock::acquire(root_ / lock_name, base::LockMode::Shared);
        } catch (const base::Error& error) {
            throw error.kind() == base::ErrorKind::Disk ? error.with_hint("choose another cache with --cache-dir")
                                                        : error;
        }
        if (!base::exists(root_ / tag_name)) {
            base::write_file_atomically(root_ / tag_name, tag);
        }
    }
    return root_ / base::to_path(name);
}

base::TempDirectory Cache::temp_directory(std::string_view prefix) const {
    const auto parent = bucket(temp_bucket);
    base::create_directories(parent);
    return {parent, prefix};
}

} // namespace rwheel::wheel
