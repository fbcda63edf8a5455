#include "base/fs/path.h"

#include "base/os/support_win32.h"
#include "base/text/text.h"

#include <algorithm>

// mingw's std::filesystem takes `\\server\share` for a path on the current drive, so these work on the text.
namespace rwheel::base {

Path to_path(std::string_view utf8) {
    return win32::widen(utf8);
}

std::string to_text(const Path& path) {
    return replace_all(win32::narrow(path.native()), "/", "\\");
}

std::string to_portable_text(const Path& path) {
    return replace_all(win32::narrow(path.native()), "\\", "/");
}

Path absolute_path(const Path& path) {
    // With a separator after it, a last name such as `aux.py` is not taken for a device.
    const std::wstring given = (path.empty() ? Path(L".") : win32::without_prefix(path.native()) / "").native();
    std::wstring full = win32::read_text(
        [&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(given.c_str(), size, buffer, nullptr); });
    if (full.ends_with(L'\\') && !full.ends_with(L":\\")) {
        full.pop_back();
    }
    return full;
}

bool is_within(const Path& path, const Path& folder) {
    const auto same = [](const Path& left, const Path& right) {
        return win32::compare_ignoring_case(left.native(), right.native()) == 0 ||
               (!left.has_relative_path() && left == right);
    };
    return std::ranges::mismatch(folder, path, same).in1 == folder.end();
}

} // namespace rwheel::base
