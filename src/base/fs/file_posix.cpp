#include "base/fs/file.h"

#include "base/fs/file_lock.h"
#include "base/os/support_posix.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace rwheel::base {
namespace {

Handle open_handle(const Path& path, int flags, FileMode mode, std::string_view action) {
    Handle handle(::open(path.c_str(), flags | O_CLOEXEC, posix::permissions(mode)));
    if (!handle) {
        posix::fail(action, path.native());
    }
    return handle;
}

} // namespace

using posix::descriptor;

File File::open_to_read(const Path& path) {
    return {open_handle(path, O_RDONLY, FileMode::Plain, "read"), path.native()};
}

File File::open_to_update(const Path& path) {
    return {open_handle(path, O_RDWR | O_CREAT, FileMode::Plain, "write"), path.native()};
}

File File::create(const Path& path, FileMode mode) {
    return {open_handle(path, O_RDWR | O_CREAT | O_EXCL, mode, "create"), path.native()};
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const ssize_t count = ::pread(descriptor(handle_), buffer.data() + filled, buffer.size() - filled,
                                      static_cast<off_t>(offset + filled));
        if (count < 0) {
            posix::fail("read", name_);
        }
        if (count == 0) {
            break;
        }
        filled += static_cast<std::size_t>(count);
    }
    return filled;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::pwrite(descriptor(handle_), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0) {
            posix::fail("write", name_);
        }
        offset += static_cast<std::uint64_t>(count);
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
}

void File::resize(std::uint64_t size) const {
    if (::ftruncate(descriptor(handle_), static_cast<off_t>(size)) != 0) {
        posix::fail("resize", name_);
    }
}

void File::sync() const {
    if (::fsync(descriptor(handle_)) != 0) {
        posix::fail("sync", name_);
    }
}

FileInfo File::info() const {
    struct stat status{};
    if (::fstat(descriptor(handle_), &status) != 0) {
        posix::fail("examine", name_);
    }
    return posix::to_info(status);
}

std::optional<FileLock> FileLock::try_acquire(const Path& path, LockMode mode) {
    base::create_directories(path.parent_path());
    File file = File::open_to_update(path);
    if (::flock(descriptor(file.handle_), (mode == LockMode::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
        // Its holder has removed the file, so the next process would lock another.
        return file.info().link_count > 0 ? std::optional(FileLock(std::move(file))) : std::nullopt;
    }
    if (errno != EWOULDBLOCK) {
        posix::fail("lock", path.native());
    }
    return std::nullopt;
}

} // namespace rwheel::base
