#include "base/error.h"

#include "base/os/support_win32.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <array>

namespace rwheel::base::win32 {
namespace {

/// ERROR_VIRUS_INFECTED, which mingw's headers lack.
constexpr DWORD virus_found = 225;

std::string describe(DWORD code) {
    std::array<wchar_t, 512> buffer{};
    const DWORD length =
        FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
                       nullptr, code, 0, buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
    std::string text = narrow({buffer.data(), length});
    text.erase(text.find_last_not_of(" .\r\n") + 1);
    return fmt::format("{} (error {})", text, code);
}

std::string_view next_step(DWORD code) {
    switch (code) {
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return "free some space on that disk (`rwheel cache prune` may help), and run the command again";
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return "close the program that is using it, and run the command again";
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return "close any program that is using it, or use a folder that you can write to";
    case virus_found:
        return "look at your virus scanner's report";
    case ERROR_FILE_EXISTS:
        return "on Windows, names that differ only in letter case are one file";
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
        return "check the path";
    default:
        return "";
    }
}

[[noreturn]] void throw_error(DWORD code, const std::string& what, std::initializer_list<Path> paths) {
    if (code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION) {
        for (const Path& path : paths) {
            if (const auto holders = processes_using(path); !holders.empty()) {
                throw disk_error(fmt::format("cannot {}: it is in use by {}", what, join(holders, ", ")),
                                 std::string(next_step(ERROR_SHARING_VIOLATION)));
            }
        }
    }
    throw disk_error(fmt::format("cannot {}: {}", what, describe(code)), std::string(next_step(code)));
}

} // namespace

bool is_absent() {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_DIRECTORY:
    // Callers ask whether some text names a file, and `torch>=2` cannot; nor can a drive or share that is not there.
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INVALID_DRIVE:
    case ERROR_NOT_READY:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return true;
    default:
        return false;
    }
}

void fail(std::string_view action, const Path& path) {
    const DWORD code = GetLastError();
    throw_error(code, fmt::format("{} `{}`", action, to_text(path)), {path});
}

void fail_to_move(const Path& from, const Path& to) {
    const DWORD code = GetLastError();
    throw_error(code, fmt::format("move `{}` to `{}`", to_text(from), to_text(to)), {from, to});
}

} // namespace rwheel::base::win32
