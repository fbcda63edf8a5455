#pragma once

#include "base/fs/files.h"
#include "base/fs/handle.h"

#include <sys/stat.h>

#include <string_view>

/// What the POSIX files of base/ share.
namespace rwheel::base::posix {

inline int descriptor(const Handle& handle) {
    return static_cast<int>(handle.native());
}

/// Before the umask.
inline mode_t permissions(FileMode mode) {
    return mode == FileMode::Executable ? 0777 : 0666;
}

/// Throws "cannot `action` `name`: " and the text of `errno`.
[[noreturn]] void fail(std::string_view action, std::string_view name);
/// Whether `errno` says that the path, or a folder on the way to it, is absent.
bool is_absent();
std::optional<FileInfo> info_at(int folder, const char* name, int flags);
FileInfo to_info(const struct stat& status);

} // namespace rwheel::base::posix
