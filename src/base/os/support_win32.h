#pragma once

#include "base/fs/files.h"
#include "base/fs/handle.h"

#include <windows.h>

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

/// What the Windows files share.
namespace rwheel::base::win32 {

inline HANDLE native(const Handle& handle) {
    return reinterpret_cast<HANDLE>(handle.native()); // NOLINT(performance-no-int-to-ptr): it points at nothing
}

/// Takes either of the values by which Windows says that it has no handle to give.
inline Handle own(HANDLE handle) {
    return handle != nullptr ? Handle(reinterpret_cast<std::intptr_t>(handle)) : Handle();
}

/// How much of `size` to give one call.
inline DWORD one_call(std::size_t size) {
    return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 30));
}

std::wstring widen(std::string_view utf8);
std::string narrow(std::wstring_view text);
/// Compares as the file system and the environment do.
int compare_ignoring_case(std::wstring_view left, std::wstring_view right);
/// The answer of a call that fills a buffer and returns the length or, if that is too small, the size that it needs.
std::wstring read_text(const std::function<DWORD(wchar_t*, DWORD)>& call);

/// The `\\?\` form, which has no limit of 260 characters and no device names. Every file call is given this.
std::wstring extended(const Path& path);
/// The form that people and other programs expect.
Path without_prefix(std::wstring_view path);

/// Opens without locking others out, as POSIX does.
Handle open(const std::wstring& path, DWORD access, DWORD disposition, DWORD flags = FILE_ATTRIBUTE_NORMAL);
/// Nothing if reading fails.
std::optional<std::string> read_to_end(HANDLE stream, DWORD expected_size);
std::optional<FileInfo> info_of(const std::wstring& path, bool follow_links);
std::optional<FileInfo> info_of(const Handle& file);
/// `reparse_tag` tells links from files that are only stored elsewhere, as OneDrive's are.
FileKind kind_of(DWORD attributes, DWORD reparse_tag);
FILETIME to_file_time(std::int64_t unix_ns);

/// Repeats `attempt` for up to two seconds while it fails with one of `passing`: virus scanners and indexers hold each
/// new file for a moment.
bool retry(std::initializer_list<DWORD> passing, const std::function<bool()>& attempt);
/// Whether the last error says that the path, or a folder on the way to it, is absent.
bool is_absent();
/// Throws "cannot `action` `path`: " and the text of the last error, with any process that holds `path`.
[[noreturn]] void fail(std::string_view action, const Path& path);
/// The same, for a failure to move `from`.
[[noreturn]] void fail_to_move(const Path& from, const Path& to);

/// The other processes that have `path`, or a file below it, open or loaded, each as "python.exe (process 12)".
std::vector<std::string> processes_using(const Path& path);

} // namespace rwheel::base::win32
