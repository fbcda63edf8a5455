#include "wheel/cache.h"

#include "base/error.h"
#include "base/format.h"
#include "base/format_version.h"
#include "base/text.h"

namespace rwheel::wheel {
namespace {

/// Backup tools skip a folder with this file (https://bford.info/cachedir/).
constexpr std::string_view tag_name = "CACHEDIR.TAG";
constexpr std::string_view signature = "Signature: 8a477f597d28d172789f06886806bc55\n";
constexpr std::string_view format_line = "# rwheel cache format ";
constexpr int cache_format = 1;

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

base::Path Cache::bucket(std::string_view name) const {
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
            base::write_file_atomically(root_ / tag_name,
                                        fmt::format("{}{}{}\n", signature, format_line, cache_format));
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
