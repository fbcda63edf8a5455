#include "base/os/console.h"

#include "base/os/interrupt.h"
#include "base/os/support_win32.h"
#include "base/os/system.h"

#include <array>

namespace rwheel::base {
namespace {

HANDLE handle_of(Stream stream) {
    return GetStdHandle(stream == Stream::Output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

} // namespace

bool write_to(Stream stream, std::string_view text) {
    const HANDLE handle = handle_of(stream);
    DWORD count = 0;
    // Wide text shows rightly in any code page, which can then be left as the user set it.
    if (DWORD mode = 0; GetConsoleMode(handle, &mode)) {
        const std::wstring wide = win32::widen(text);
        WriteConsoleW(handle, wide.data(), win32::one_call(wide.size()), &count, nullptr);
        return true;
    }
    while (!text.empty() && WriteFile(handle, text.data(), win32::one_call(text.size()), &count, nullptr)) {
        text.remove_prefix(count);
    }
    return text.empty() || GetLastError() != ERROR_DISK_FULL;
}

std::optional<int> terminal_width(Stream stream) {
    const HANDLE handle = handle_of(stream);
    DWORD mode = 0;
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (variable("TERM") == "dumb" || !GetConsoleMode(handle, &mode) ||
        !SetConsoleMode(handle, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
        !GetConsoleScreenBufferInfo(handle, &screen)) {
        return std::nullopt;
    }
    return screen.srWindow.Right - screen.srWindow.Left + 1;
}

std::string read_standard_input() {
    return win32::read_to_end(GetStdHandle(STD_INPUT_HANDLE), 0).value_or("");
}

InputMark InputMark::now() {
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    const DWORD kind = GetFileType(input);
    if (LARGE_INTEGER offset{}; kind == FILE_TYPE_DISK && SetFilePointerEx(input, {}, &offset, FILE_CURRENT)) {
        return {static_cast<std::uint64_t>(offset.QuadPart), true};
    }
    if (DWORD waiting = 0; kind == FILE_TYPE_PIPE) {
        return {PeekNamedPipe(input, nullptr, 0, nullptr, &waiting, nullptr) ? waiting : 0};
    }
    return {};
}

bool InputMark::go_back(bool was_read) const {
    LARGE_INTEGER offset{};
    offset.QuadPart = static_cast<LONGLONG>(bytes.value_or(0));
    return !bytes || (is_file ? SetFilePointerEx(GetStdHandle(STD_INPUT_HANDLE), offset, nullptr, FILE_BEGIN) != 0
                              : !was_read && now().bytes >= bytes);
}

bool is_interactive() {
    DWORD mode = 0;
    return GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) && GetConsoleMode(handle_of(Stream::Output), &mode);
}

std::optional<std::string> read_answer() {
    std::array<char, 4096> line{};
    DWORD count = 0;
    const bool has_read =
        ReadFile(GetStdHandle(STD_INPUT_HANDLE), line.data(), win32::one_call(line.size()), &count, nullptr);
    throw_if_interrupted();
    return has_read && count > 0 ? std::optional(std::string(line.data(), count)) : std::nullopt;
}

bool has_own_window() {
    DWORD process = 0;
    return is_interactive() && GetConsoleProcessList(&process, 1) == 1;
}

} // namespace rwheel::base
