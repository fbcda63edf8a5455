#include "base/fs/file.h"

#include "base/fs/file_lock.h"
#include "base/os/support_win32.h"

#include <winioctl.h>

namespace rwheel::base {
namespace {

Handle open_handle(const Path& path, DWORD access, DWORD disposition, std::string_view action) {
    Handle handle = win32::open(win32::extended(path), access, disposition);
    if (!handle) {
        win32::fail(action, path);
    }
    return handle;
}

OVERLAPPED position(std::uint64_t offset) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return place;
}

[[noreturn]] void fail(std::string_view action, const std::string& name) {
    const DWORD code = GetLastError();
    const Path path = to_path(name);
    SetLastError(code);
    win32::fail(action, path);
}

} // namespace

using win32::native;

File File::open_to_read(const Path& path) {
    return {open_handle(path, GENERIC_READ, OPEN_EXISTING, "read"), to_text(path)};
}

File File::open_to_update(const Path& path) {
    return {open_handle(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, "write"), to_text(path)};
}

File File::create(const Path& path, FileMode /*mode*/) {
    return {open_handle(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, "create"), to_text(path)};
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
    std::size_t filled = 0;
    for (DWORD count = 1; filled < buffer.size() && count != 0; filled += count) {
        OVERLAPPED place = position(offset + filled);
        if (!ReadFile(native(handle_), &buffer[filled], win32::one_call(buffer.size() - filled), &count, &place) &&
            GetLastError() != ERROR_HANDLE_EOF) {
            fail("read", name_);
        }
    }
    return filled;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    // Unless the file is sparse, a write past its end first fills the gap with zeros, which may be gigabytes.
    if (LARGE_INTEGER size{};
        offset != 0 && GetFileSizeEx(native(handle_), &size) && std::cmp_greater(offset, size.QuadPart)) {
        DWORD unused = 0;
        DeviceIoControl(native(handle_), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &unused, nullptr);
    }
    while (!bytes.empty()) {
        OVERLAPPED place = position(offset);
        DWORD count = 0;
        if (!WriteFile(native(handle_), bytes.data(), win32::one_call(bytes.size()), &count, &place)) {
            fail("write", name_);
        }
        offset += count;
        bytes.remove_prefix(count);
    }
}

void File::resize(std::uint64_t size) const {
    FILE_END_OF_FILE_INFO end{};
    end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
    if (!SetFileInformationByHandle(native(handle_), FileEndOfFileInfo, &end, sizeof end)) {
        fail("resize", name_);
    }
}

void File::sync() const {
    if (!FlushFileBuffers(native(handle_))) {
        fail("sync", name_);
    }
}

FileInfo File::info() const {
    const auto info = win32::info_of(handle_);
    if (!info) {
        fail("examine", name_);
    }
    return *info;
}

std::optional<FileLock> FileLock::try_acquire(const Path& path, LockMode mode) {
    base::create_directories(path.parent_path());
    File file = File::open_to_update(path);
    // A locked byte cannot be read, so it is one that lies past any content.
    OVERLAPPED place = position(std::uint64_t{1} << 40);
    const DWORD flags = LOCKFILE_FAIL_IMMEDIATELY | (mode == LockMode::Shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
    if (LockFileEx(native(file.handle_), flags, 0, 1, 0, &place)) {
        return FileLock(std::move(file));
    }
    if (GetLastError() != ERROR_LOCK_VIOLATION) {
        win32::fail("lock", path);
    }
    return std::nullopt;
}

} // namespace rwheel::base
