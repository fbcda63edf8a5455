#include "base/os/support_posix.h"

#include "base/error.h"
#include "base/fs/handle.h"
#include "base/text/format.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace rwheel::base {

Handle::~Handle() {
    if (*this) {
        ::close(static_cast<int>(native_));
    }
}

namespace posix {
namespace {

std::string_view next_step(int code) {
    switch (code) {
    case ENOSPC:
    case EDQUOT:
        return "free some space on that disk (`rwheel cache prune` may help), and run the command again";
    case EACCES:
    case EPERM:
    case EROFS:
        return "check who owns it, or use a folder that you can write to";
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
        return "check the path";
    default:
        return "";
    }
}

FileKind kind_of(mode_t mode) {
    if (S_ISREG(mode)) {
        return FileKind::File;
    }
    if (S_ISDIR(mode)) {
        return FileKind::Directory;
    }
    return S_ISLNK(mode) ? FileKind::Symlink : FileKind::Other;
}

} // namespace

void fail(std::string_view action, std::string_view name) {
    const int code = errno;
    throw disk_error(fmt::format("cannot {} `{}`: {}", action, name, std::generic_category().message(code)),
                     std::string(next_step(code)));
}

bool is_absent() {
    return errno == ENOENT || errno == ENOTDIR;
}

std::optional<FileInfo> info_at(int folder, const char* name, int flags) {
    struct stat status{};
    if (::fstatat(folder, name, &status, flags) == 0) {
        return to_info(status);
    }
    // Callers ask whether some text names a file; too long a name, or a loop of links, does not.
    if (is_absent() || errno == ENAMETOOLONG || errno == ELOOP) {
        return std::nullopt;
    }
    fail("examine", name);
}

FileInfo to_info(const struct stat& status) {
    return {.kind = kind_of(status.st_mode),
            .mode = (status.st_mode & S_IXUSR) != 0 ? FileMode::Executable : FileMode::Plain,
            .size = static_cast<std::uint64_t>(status.st_size),
            .modified_ns = (status.st_mtim.tv_sec * 1'000'000'000LL) + status.st_mtim.tv_nsec,
            .device = status.st_dev,
            .link_count = status.st_nlink,
            .permissions = status.st_mode & 07777,
            .owner = {status.st_uid, status.st_gid}};
}

} // namespace posix
} // namespace rwheel::base
