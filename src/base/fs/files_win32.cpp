#include "base/fs/files.h"

#include "base/os/support_win32.h"

#include <algorithm>
#include <memory>

namespace rwheel::base {
namespace {

using win32::extended;
using win32::fail;
using win32::is_absent;
using win32::native;
using win32::retry;

/// Removes a file, a link or an empty folder, in one attempt.
bool remove_entry(const std::wstring& path, bool is_folder) {
    if (is_folder ? RemoveDirectoryW(path.c_str()) : DeleteFileW(path.c_str())) {
        return true;
    }
    if (GetLastError() != ERROR_ACCESS_DENIED) {
        return false;
    }
    // git's files are read-only, and a link to a folder is removed as a folder is.
    const DWORD attributes = GetFileAttributesW(path.c_str());
    const DWORD folder_link = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT;
    if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) {
        SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
    }
    return is_folder || (attributes & folder_link) == folder_link ? RemoveDirectoryW(path.c_str())
                                                                  : DeleteFileW(path.c_str());
}

struct Leftover {
    Path path;
    DWORD error;
};

/// Goes on past what it cannot remove, so that one loaded library does not keep gigabytes on the disk.
std::optional<Leftover> sweep(const Path& path, FileKind kind) {
    std::optional<Leftover> leftover;
    if (kind == FileKind::Directory) {
        for (const DirectoryEntry& entry : list_directory(path)) {
            if (auto left = sweep(path / to_path(entry.name), entry.kind)) {
                leftover = std::move(left);
            }
        }
    }
    if (!leftover && !remove_entry(extended(path), kind == FileKind::Directory) && !is_absent()) {
        const DWORD error = GetLastError();
        leftover = {path, error};
    }
    return leftover;
}

bool move(const Path& from, const Path& to, DWORD flags) {
    const std::wstring source = extended(from);
    const std::wstring target = extended(to);
    return retry({ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION},
                 [&] { return MoveFileExW(source.c_str(), target.c_str(), flags); });
}

bool replace_file(const Path& from, const Path& to) {
    if (move(from, to, MOVEFILE_REPLACE_EXISTING)) {
        return true;
    }
    // A running program cannot be replaced, but it can step aside.
    const Path aside = Path(to) += ".old";
    if (GetLastError() != ERROR_ACCESS_DENIED || to.extension() != ".exe" ||
        !move(to, aside, MOVEFILE_REPLACE_EXISTING)) {
        return false;
    }
    if (move(from, to, 0)) {
        return true;
    }
    move(aside, to, 0);
    SetLastError(ERROR_ACCESS_DENIED);
    return false;
}

} // namespace

std::optional<FileInfo> file_info(const Path& path) {
    return win32::info_of(extended(path), true);
}

std::optional<FileInfo> entry_info(const Path& path) {
    return win32::info_of(extended(path), false);
}

Path real_path(const Path& path) {
    const Path full = absolute_path(path);
    const Handle file = win32::open(extended(full), 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (!file) {
        return full.has_relative_path() ? real_path(full.parent_path()) / full.filename() : full;
    }
    const std::wstring real = win32::read_text(
        [&](wchar_t* buffer, DWORD size) { return GetFinalPathNameByHandleW(native(file), buffer, size, 0); });
    // RAM disks and some virtual drives give no answer.
    return real.empty() ? full : win32::without_prefix(real);
}

std::vector<DirectoryEntry> list_directory(const Path& folder) {
    std::wstring pattern = extended(folder);
    pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
    WIN32_FIND_DATAW found{};
    const HANDLE search = FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &found, FindExSearchNameMatch, nullptr,
                                           FIND_FIRST_EX_LARGE_FETCH);
    if (search == INVALID_HANDLE_VALUE) {
        if (is_absent()) {
            return {};
        }
        fail("list", folder);
    }
    const std::unique_ptr<void, decltype(&FindClose)> closer(search, FindClose);
    std::vector<DirectoryEntry> entries;
    do {
        if (std::string name = win32::narrow(found.cFileName); name != "." && name != "..") {
            entries.push_back({std::move(name), win32::kind_of(found.dwFileAttributes, found.dwReserved0)});
        }
    } while (FindNextFileW(search, &found));
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
}

std::optional<std::string> read_file_if_present(const Path& path) {
    const Handle file = win32::open(extended(path), GENERIC_READ, OPEN_EXISTING);
    if (!file && is_absent()) {
        return std::nullopt;
    }
    auto content = file ? win32::read_to_end(native(file), GetFileSize(native(file), nullptr)) : std::nullopt;
    if (!content) {
        fail("read", path);
    }
    return content;
}

void copy_file(const Path& from, const Path& to) {
    const std::wstring source = extended(from);
    const std::wstring target = extended(to);
    const auto info = file_info(from);
    if (!info || !retry({ERROR_SHARING_VIOLATION}, [&] { return CopyFileW(source.c_str(), target.c_str(), TRUE); })) {
        fail(info ? "create" : "read", info ? to : from);
    }
}

void set_modified_time(const Path& path, std::int64_t modified_ns) {
    const FILETIME time = win32::to_file_time(modified_ns);
    const Handle file = win32::open(extended(path), FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (!file || !SetFileTime(native(file), nullptr, nullptr, &time)) {
        fail("set the time of", path);
    }
}

void create_directories(const Path& folder) {
    const std::wstring path = extended(folder);
    if (folder.empty() || CreateDirectoryW(path.c_str(), nullptr)) {
        return;
    }
    if (GetLastError() == ERROR_PATH_NOT_FOUND && folder.has_relative_path()) {
        base::create_directories(folder.parent_path());
        if (CreateDirectoryW(path.c_str(), nullptr)) {
            return;
        }
    }
    const DWORD cause = GetLastError();
    if (!base::is_directory(folder)) {
        SetLastError(cause);
        fail("create the folder", folder);
    }
}

void create_symlink(const Path& target, const Path& link) {
    // Symbolic links need special rights here. A second name serves for a file; a link to anything else is left out.
    const Path file = link.parent_path() / target;
    if (is_file(file) && !CreateHardLinkW(extended(link).c_str(), extended(file).c_str(), nullptr)) {
        base::copy_file(file, link);
    }
}

void rename(const Path& from, const Path& to) {
    const auto old = entry_info(to);
    const bool onto_folder = old && old->kind == FileKind::Directory;
    if (!(onto_folder ? rename_directory_if_vacant(from, to) : replace_file(from, to))) {
        win32::fail_to_move(from, to);
    }
}

bool rename_directory_if_vacant(const Path& from, const Path& to) {
    while (!move(from, to, 0)) {
        if (GetLastError() != ERROR_DIR_NOT_EMPTY && GetLastError() != ERROR_ALREADY_EXISTS) {
            win32::fail_to_move(from, to);
        }
        // What was in the way may be an empty folder, or another process may have moved it since.
        if (!base::is_directory(from) || (!remove_directory_if_empty(to) && entry_info(to))) {
            return false;
        }
    }
    return true;
}

bool remove_file(const Path& path) {
    const std::wstring file = extended(path);
    if (retry({ERROR_SHARING_VIOLATION}, [&] { return remove_entry(file, false); })) {
        return true;
    }
    if (!is_absent()) {
        fail("remove", path);
    }
    return false;
}

bool remove_directory_if_empty(const Path& folder) {
    if (remove_entry(extended(folder), true)) {
        return true;
    }
    // An empty folder that some program is working in can stay.
    if (!is_absent() && GetLastError() != ERROR_DIR_NOT_EMPTY && GetLastError() != ERROR_SHARING_VIOLATION) {
        fail("remove", folder);
    }
    return false;
}

void remove_tree(const Path& path) {
    const auto info = entry_info(path);
    std::optional<Leftover> leftover;
    // A deleted file stays in its folder while a scanner has it open. "Access denied" is a loaded library, and lasts.
    if (info && !retry({ERROR_SHARING_VIOLATION, ERROR_DIR_NOT_EMPTY}, [&] {
            leftover = sweep(path, info->kind);
            SetLastError(leftover ? leftover->error : ERROR_SUCCESS);
            return !leftover;
        })) {
        fail("remove", leftover->path);
    }
}

void sync_directory(const Path& folder) {
    // NTFS writes out its log of names for this. Other file systems refuse, and offer nothing in its place.
    if (const Handle handle = win32::open(extended(folder), GENERIC_WRITE, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS)) {
        FlushFileBuffers(native(handle));
    }
}

DiskSpace disk_space(const Path& path) {
    Path place = real_path(path);
    while (!base::is_directory(place) && place.has_relative_path()) {
        place = place.parent_path();
    }
    std::wstring folder = extended(place);
    folder += folder.ends_with(L'\\') ? L"" : L"\\";
    std::wstring volume(folder.size() + 1, L'\0');
    ULARGE_INTEGER available{};
    if (!GetDiskFreeSpaceExW(folder.c_str(), &available, nullptr, nullptr) ||
        !GetVolumePathNameW(folder.c_str(), volume.data(), static_cast<DWORD>(volume.size()))) {
        fail("measure the space at", place);
    }
    return {win32::without_prefix(volume.c_str()), available.QuadPart};
}

} // namespace rwheel::base
