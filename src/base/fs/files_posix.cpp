#include "base/fs/files.h"

#include "base/fs/file.h"
#include "base/os/support_posix.h"
#include "base/text/format.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

namespace rwheel::base {
namespace {

using posix::descriptor;
using posix::fail;
using posix::is_absent;

FileKind kind_of(const dirent& entry, DIR* folder) {
    switch (entry.d_type) {
    case DT_REG:
        return FileKind::File;
    case DT_DIR:
        return FileKind::Directory;
    default:
        return posix::info_at(::dirfd(folder), entry.d_name, AT_SYMLINK_NOFOLLOW).value_or(FileInfo{}).kind;
    }
}

void remove_folder_tree(const Path& folder) {
    // Builds and git leave read-only folders behind.
    ::chmod(folder.c_str(), S_IRWXU);
    const Handle handle(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    for (const DirectoryEntry& entry : list_directory(folder)) {
        if (entry.kind == FileKind::Directory) {
            remove_folder_tree(folder / entry.name);
        } else if (::unlinkat(descriptor(handle), entry.name.c_str(), 0) != 0 && !is_absent()) {
            fail("remove", (folder / entry.name).native());
        }
    }
    if (::rmdir(folder.c_str()) != 0 && !is_absent()) {
        fail("remove", folder.native());
    }
}

} // namespace

std::optional<FileInfo> file_info(const Path& path) {
    return posix::info_at(AT_FDCWD, path.c_str(), 0);
}

std::optional<FileInfo> entry_info(const Path& path) {
    return posix::info_at(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW);
}

Path real_path(const Path& path) {
    std::error_code error;
    Path real = std::filesystem::weakly_canonical(absolute_path(path), error);
    if (error) {
        errno = error.value();
        fail("follow", path.native());
    }
    return real;
}

std::vector<DirectoryEntry> list_directory(const Path& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
    if (!stream) {
        if (is_absent()) {
            return {};
        }
        fail("list", folder.native());
    }
    std::vector<DirectoryEntry> entries;
    while (const dirent* entry = ::readdir(stream.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") {
            entries.push_back({std::string(name), kind_of(*entry, stream.get())});
        }
    }
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
}

std::optional<std::string> read_file_if_present(const Path& path) {
    const Handle file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!file || ::fstat(descriptor(file), &status) != 0) {
        if (is_absent()) {
            return std::nullopt;
        }
        fail("read", path.native());
    }
    // The size is only a hint: pipes and /proc report none.
    std::string content(static_cast<std::size_t>(status.st_size) + 1, '\0');
    std::size_t filled = 0;
    while (true) {
        if (filled == content.size()) {
            content.resize((2 * filled) + 4096);
        }
        const ssize_t count = ::read(descriptor(file), content.data() + filled, content.size() - filled);
        if (count < 0) {
            fail("read", path.native());
        }
        if (count == 0) {
            content.resize(filled);
            return content;
        }
        filled += static_cast<std::size_t>(count);
    }
}

void copy_file(const Path& from, const Path& to) {
    const Handle source(::open(from.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!source || ::fstat(descriptor(source), &status) != 0) {
        fail("read", from.native());
    }
    const Handle copy(::open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0777));
    if (!copy) {
        fail("create", to.native());
    }
    while (const ssize_t count = ::sendfile(descriptor(copy), descriptor(source), nullptr, 1 << 30)) {
        if (count < 0) {
            fail("write", to.native());
        }
    }
    const std::array times{status.st_atim, status.st_mtim};
    ::futimens(descriptor(copy), times.data());
}

void set_modified_time(const Path& path, std::int64_t modified_ns) {
    const std::array times{timespec{0, UTIME_OMIT}, timespec{modified_ns / 1'000'000'000, modified_ns % 1'000'000'000}};
    if (::utimensat(AT_FDCWD, path.c_str(), times.data(), 0) != 0) {
        fail("set the time of", path.native());
    }
}

void create_directories(const Path& folder) {
    if (folder.empty() || ::mkdir(folder.c_str(), 0777) == 0) {
        return;
    }
    if (errno == ENOENT) {
        base::create_directories(folder.parent_path());
        if (::mkdir(folder.c_str(), 0777) == 0) {
            return;
        }
    }
    const int cause = errno;
    if (!base::is_directory(folder)) {
        errno = cause;
        fail("create the folder", folder.native());
    }
}

void create_symlink(const Path& target, const Path& link) {
    if (::symlink(target.c_str(), link.c_str()) != 0) {
        fail("create the link", link.native());
    }
}

void rename(const Path& from, const Path& to) {
    if (!rename_directory_if_vacant(from, to)) {
        fail("replace", to.native());
    }
}

bool rename_directory_if_vacant(const Path& from, const Path& to) {
    if (::rename(from.c_str(), to.c_str()) == 0) {
        return true;
    }
    if (errno == ENOTEMPTY || errno == EEXIST) {
        return false;
    }
    const int cause = errno;
    const std::string action = fmt::format("move `{}` to", from.native());
    errno = cause;
    fail(action, to.native());
}

bool remove_file(const Path& path) {
    if (::unlink(path.c_str()) == 0) {
        return true;
    }
    if (!is_absent()) {
        fail("remove", path.native());
    }
    return false;
}

bool remove_directory_if_empty(const Path& folder) {
    if (::rmdir(folder.c_str()) == 0) {
        return true;
    }
    if (!is_absent() && errno != ENOTEMPTY && errno != EEXIST) {
        fail("remove", folder.native());
    }
    return false;
}

void remove_tree(const Path& path) {
    if (const auto info = entry_info(path); info && info->kind == FileKind::Directory) {
        remove_folder_tree(path);
    } else if (info) {
        remove_file(path);
    }
}

void sync_directory(const Path& folder) {
    const Handle handle(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // Some network file systems cannot sync a folder, and say so with EINVAL.
    if (!handle || (::fsync(descriptor(handle)) != 0 && errno != EINVAL)) {
        fail("sync", folder.native());
    }
}

DiskSpace disk_space(const Path& path) {
    Path place = real_path(path);
    while (!base::exists(place)) {
        place = place.parent_path();
    }
    struct statvfs status{};
    if (::statvfs(place.c_str(), &status) != 0) {
        fail("measure the space at", place.native());
    }
    const std::uint64_t device = file_info(place)->device;
    while (place.has_relative_path() && file_info(place.parent_path())->device == device) {
        place = place.parent_path();
    }
    return {place, static_cast<std::uint64_t>(status.f_bavail) * status.f_frsize};
}

} // namespace rwheel::base
