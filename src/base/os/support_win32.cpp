#include "base/os/support_win32.h"

#include <algorithm>

namespace rwheel::base {

Handle::~Handle() {
    if (*this) {
        const DWORD last_error = GetLastError();
        CloseHandle(win32::native(*this));
        SetLastError(last_error);
    }
}

namespace win32 {
namespace {

constexpr std::wstring_view drive_prefix = LR"(\\?\)";
constexpr std::wstring_view share_prefix = LR"(\\?\UNC\)";
/// File times count steps of 100 ns from 1601.
constexpr std::int64_t ticks_before_1970 = 116'444'736'000'000'000;

std::uint64_t join_halves(DWORD high, DWORD low) {
    return (std::uint64_t{high} << 32) | low;
}

} // namespace

std::wstring widen(std::string_view utf8) {
    std::wstring text(utf8.size(), L'\0');
    const int size = static_cast<int>(utf8.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size goes with it
    text.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size)));
    return text;
}

std::string narrow(std::wstring_view text) {
    std::string utf8(3 * text.size(), '\0');
    const int size = static_cast<int>(text.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size goes with it
    const int length = WideCharToMultiByte(CP_UTF8, 0, text.data(), size, utf8.data(), 3 * size, nullptr, nullptr);
    utf8.resize(static_cast<std::size_t>(length));
    return utf8;
}

int compare_ignoring_case(std::wstring_view left, std::wstring_view right) {
    return CompareStringOrdinal(left.data(), static_cast<int>(left.size()), right.data(),
                                static_cast<int>(right.size()), TRUE) -
           CSTR_EQUAL;
}

std::wstring read_text(const std::function<DWORD(wchar_t*, DWORD)>& call) {
    for (std::wstring text(MAX_PATH, L'\0');;) {
        const std::size_t length = call(text.data(), static_cast<DWORD>(text.size()));
        if (length < text.size()) {
            text.resize(length);
            return text;
        }
        text.resize(2 * length);
    }
}

std::wstring extended(const Path& path) {
    if (path.empty()) {
        return {};
    }
    std::wstring full = absolute_path(path).native();
    if (full.starts_with(LR"(\\.\)")) {
        return full;
    }
    return full.starts_with(LR"(\\)") ? std::wstring(share_prefix) + full.substr(2) : std::wstring(drive_prefix) + full;
}

Path without_prefix(std::wstring_view path) {
    if (path.starts_with(share_prefix)) {
        return LR"(\\)" + std::wstring(path.substr(share_prefix.size()));
    }
    return path.starts_with(drive_prefix) ? path.substr(drive_prefix.size()) : path;
}

Handle open(const std::wstring& path, DWORD access, DWORD disposition, DWORD flags) {
    Handle file;
    retry({ERROR_SHARING_VIOLATION}, [&] {
        file = own(CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                               disposition, flags, nullptr));
        return static_cast<bool>(file);
    });
    return file;
}

std::optional<std::string> read_to_end(HANDLE stream, DWORD expected_size) {
    std::string content(expected_size == INVALID_FILE_SIZE ? 0 : expected_size + 1, '\0');
    std::size_t filled = 0;
    for (DWORD count = 1; count != 0; filled += count) {
        if (filled == content.size()) {
            content.resize((2 * filled) + 4096);
        }
        if (!ReadFile(stream, &content[filled], one_call(content.size() - filled), &count, nullptr) &&
            GetLastError() != ERROR_BROKEN_PIPE) {
            return std::nullopt;
        }
    }
    content.resize(filled);
    return content;
}

std::optional<FileInfo> info_of(const std::wstring& path, bool follow_links) {
    const DWORD flags = FILE_FLAG_BACKUP_SEMANTICS | (follow_links ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    if (const Handle file = open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, flags)) {
        return info_of(file);
    }
    // The alias of a Store app runs like a file, but leads to none.
    if (follow_links && GetLastError() == ERROR_CANT_ACCESS_FILE) {
        return info_of(path, false);
    }
    if (is_absent()) {
        return std::nullopt;
    }
    fail("examine", without_prefix(path));
}

std::optional<FileInfo> info_of(const Handle& file) {
    BY_HANDLE_FILE_INFORMATION found{};
    if (!GetFileInformationByHandle(native(file), &found)) {
        return std::nullopt;
    }
    FILE_ATTRIBUTE_TAG_INFO tag{};
    if ((found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
        GetFileInformationByHandleEx(native(file), FileAttributeTagInfo, &tag, sizeof tag);
    }
    const auto ticks = join_halves(found.ftLastWriteTime.dwHighDateTime, found.ftLastWriteTime.dwLowDateTime);
    return FileInfo{.kind = kind_of(found.dwFileAttributes, tag.ReparseTag),
                    .size = join_halves(found.nFileSizeHigh, found.nFileSizeLow),
                    .modified_ns = static_cast<std::int64_t>((ticks - ticks_before_1970) * 100),
                    .device = found.dwVolumeSerialNumber,
                    .link_count = found.nNumberOfLinks,
                    .permissions = (found.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0 ? 0444U : 0666U};
}

FileKind kind_of(DWORD attributes, DWORD reparse_tag) {
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(reparse_tag)) {
        return FileKind::Symlink;
    }
    return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::Directory : FileKind::File;
}

FILETIME to_file_time(std::int64_t unix_ns) {
    const auto ticks = static_cast<std::uint64_t>((unix_ns / 100) + ticks_before_1970);
    return {static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32)};
}

bool retry(std::initializer_list<DWORD> passing, const std::function<bool()>& attempt) {
    for (DWORD pause_ms = 1; !attempt(); pause_ms *= 2) {
        if (pause_ms > 1024 || std::ranges::count(passing, GetLastError()) == 0) {
            return false;
        }
        Sleep(pause_ms);
    }
    return true;
}

} // namespace win32
} // namespace rwheel::base
