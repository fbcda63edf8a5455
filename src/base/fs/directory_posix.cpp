#include "base/fs/directory.h"

#include "base/os/support_posix.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rwheel::base {

using posix::descriptor;

constexpr int folder_flags = O_PATH | O_DIRECTORY | O_CLOEXEC;

Directory::Directory(Path path) : path_(std::move(path)), handle_(::open(path_.c_str(), folder_flags)) {
    if (!handle_) {
        posix::fail("open the folder", path_.native());
    }
}

Directory::Directory(const Directory& parent, const std::string& name)
    : path_(name.empty() ? parent.path_ : parent.path_ / name),
      handle_(::openat(descriptor(parent.handle_), name.empty() ? "." : name.c_str(), folder_flags)) {
    if (!handle_) {
        posix::fail("open the folder", path_.native());
    }
}

std::optional<FileInfo> Directory::info(const std::string& name) const {
    return posix::info_at(descriptor(handle_), name.c_str(), AT_SYMLINK_NOFOLLOW);
}

void Directory::create_directory(const std::string& name) const {
    const auto create = [&] { return ::mkdirat(descriptor(handle_), name.c_str(), 0777) == 0 || errno == EEXIST; };
    if (name.empty() || create()) {
        return;
    }
    if (errno == ENOENT) {
        create_directory(std::string(parent_of(name)));
        if (create()) {
            return;
        }
    }
    posix::fail("create the folder", describe(name));
}

File Directory::create_file(const std::string& name, FileMode mode) const {
    Handle file(
        ::openat(descriptor(handle_), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, posix::permissions(mode)));
    if (!file) {
        posix::fail("create", describe(name));
    }
    return {std::move(file), describe(name)};
}

bool Directory::hard_link(const std::string& name, const Directory& to, const std::string& new_name) const {
    if (::linkat(descriptor(handle_), name.c_str(), descriptor(to.handle_), new_name.c_str(), 0) == 0) {
        return true;
    }
    if (errno != EXDEV && errno != EPERM && errno != EMLINK && errno != EOPNOTSUPP && errno != ENOSYS) {
        posix::fail("link", to.describe(new_name));
    }
    return false;
}

bool Directory::clone(const std::string& name, const Directory& to, const std::string& new_name) const {
    const Handle source(::openat(descriptor(handle_), name.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!source || ::fstat(descriptor(source), &status) != 0) {
        posix::fail("read", describe(name));
    }
    const File copy = to.create_file(new_name, posix::to_info(status).mode);
    if (::ioctl(descriptor(copy.handle_), FICLONE, descriptor(source)) != 0) {
        ::unlinkat(descriptor(to.handle_), new_name.c_str(), 0);
        return false;
    }
    const std::array times{status.st_atim, status.st_mtim};
    ::futimens(descriptor(copy.handle_), times.data());
    return true;
}

std::string Directory::describe(const std::string& name) const {
    return path_.native() + '/' + name;
}

} // namespace rwheel::base
