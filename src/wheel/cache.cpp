#include "wheel/cache.h"

#include "base/error.h"
#include "base/format_version.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::wheel {
namespace {

/// Backup tools skip a folder with this file (https://bford.info/cachedir/).
constexpr std::string_view tag_name = "CACHEDIR.TAG";
constexpr std::string_view signature = "Signature: 8a477f597d28d172789f06886806bc55\n";
constexpr std::string_view format_line = "# rwheel cache format ";
constexpr int cache_format = 1;

/// The signature must not keep the user's own files out of their backups.
bool holds_only_a_cache(const base::Path& root) {
    return std::ranges::all_of(base::list_directory(root), [](const base::DirectoryEntry& entry) {
        return entry.name == Cache::lock_name || entry.name.starts_with(tag_name) ||
               std::ranges::count(bucket_layouts, entry.name, &BucketLayout::folder) > 0;
    });
}

} // namespace

bool Cache::is_cache(const base::Path& folder) {
    return base::exists(folder / lock_name);
}

void Cache::require_known_format(const base::Path& folder) try {
    const std::string tag = base::read_file_if_present(folder / tag_name).value_or("");
    if (const auto line = tag.find(format_line); line != std::string::npos) {
        const auto found = base::parse_unsigned(base::trim(std::string_view(tag).substr(line + format_line.size())));
        base::require_known_format(folder, static_cast<std::int64_t>(found.value_or(0)), cache_format);
    }
} catch (const base::Error& error) {
    throw error.with_hint(error.hint() + ", or choose another cache with --cache-dir");
}

Cache::Cache(const base::Path& root) : root_(base::absolute_path(root)) {}

base::Path Cache::bucket(Bucket kind) const {
    const std::scoped_lock guard(mutex_);
    if (!lock_) {
        require_known_format(root_);
        try {
            lock_ = base::FileLock::acquire(root_ / lock_name, base::LockMode::Shared);
        } catch (const base::Error& error) {
            throw error.kind() == base::ErrorKind::Disk ? error.with_hint("choose another cache with --cache-dir")
                                                        : error;
        }
        if (!base::exists(root_ / tag_name)) {
            base::write_file_atomically(
                root_ / tag_name,
                fmt::format("{}{}{}\n", holds_only_a_cache(root_) ? signature : "", format_line, cache_format));
        }
    }
    return root_ / std::ranges::find(bucket_layouts, kind, &BucketLayout::bucket)->folder;
}

base::TempDirectory Cache::temp_directory(std::string_view prefix) const {
    const auto parent = bucket(Bucket::Temp);
    base::create_directories(parent);
    return {parent, prefix};
}

} // namespace rwheel::wheel
