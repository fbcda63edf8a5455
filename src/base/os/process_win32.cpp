#include "base/os/process.h"

#include "base/os/child_win32.h"
#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <winioctl.h>

namespace rwheel::base {
namespace {

using win32::Child;
using win32::native;

constexpr std::size_t output_limit = 16 << 20;

struct Pipe {
    explicit Pipe(std::size_t capacity) {
        std::array<HANDLE, 2> ends{};
        if (!CreatePipe(&ends[0], &ends[1], nullptr, static_cast<DWORD>(capacity))) {
            win32::fail("create", "a pipe");
        }
        reader = win32::own(ends[0]);
        writer = win32::own(ends[1]);
    }
    Handle reader;
    Handle writer;
};

/// A pipe that already holds all of `text`, so that nobody need feed it.
Handle pipe_holding(std::string_view text) {
    Pipe pipe(text.size() + 4096);
    DWORD count = 0;
    if (!text.empty()) {
        WriteFile(native(pipe.writer), text.data(), static_cast<DWORD>(text.size()), &count, nullptr);
    }
    return std::move(pipe.reader);
}

/// Reads what is there now, and says whether there was any.
bool drain(const Handle& stream, std::string& text) {
    DWORD count = 0;
    if (!PeekNamedPipe(native(stream), nullptr, 0, nullptr, &count, nullptr) || count == 0) {
        return false;
    }
    const std::size_t filled = text.size();
    text.resize(filled + count);
    ReadFile(native(stream), &text[filled], count, &count, nullptr);
    text.resize(filled + count);
    if (text.size() > 2 * output_limit) {
        text.erase(0, text.size() - output_limit);
    }
    return true;
}

std::string crash_of(DWORD exit_code) {
    switch (exit_code) {
    case 0xC0000005:
        return "an access violation (0xC0000005)";
    case 0xC000001D:
        return "an illegal instruction (0xC000001D)";
    case 0xC00000FD:
        return "a stack overflow (0xC00000FD)";
    case 0xC0000135:
        return "a missing DLL (0xC0000135)";
    case 0xC0000409:
        return "an abort (0xC0000409)";
    default:
        // Windows's own errors, a breakpoint, and a C++ exception that nothing caught.
        return exit_code >> 28 == 0xC || exit_code == 0x80000003 || exit_code == 0xE06D7363
                   ? fmt::format("exception 0x{:08X}", exit_code)
                   : "";
    }
}

/// Without Python, Windows has a `python.exe` on PATH that only opens the Store.
bool opens_the_store(const Path& program) {
    const Handle alias = win32::open(win32::extended(program), 0, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
    std::wstring target(MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t), L'\0');
    DWORD size = 0;
    return DeviceIoControl(native(alias), FSCTL_GET_REPARSE_POINT, nullptr, 0, target.data(),
                           MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nullptr) &&
           target.find(L"AppInstallerPythonRedirector") != std::wstring::npos;
}

} // namespace

Outcome run_as_given(const Command& command) {
    const Handle input = pipe_holding(command.input);
    const Pipe output(1 << 20);
    const Pipe errors(1 << 20);
    Child child(command,
                {native(input), native(output.writer), native((command.merge_output ? output : errors).writer)},
                Child::Place::Background);

    Outcome outcome;
    const auto started = std::chrono::steady_clock::now();
    for (bool flowing = false;;) {
        // The child's end is what counts: a daemon that it started may hold the pipes open for ever.
        const auto exit_code = child.wait(flowing ? 0 : 20);
        flowing = drain(output.reader, outcome.output);
        flowing = drain(errors.reader, outcome.errors) || flowing;
        throw_if_interrupted();
        if (exit_code) {
            outcome.exit_code = static_cast<int>(*exit_code);
            outcome.crash = crash_of(*exit_code);
            return outcome;
        }
        if (command.on_output) {
            command.on_output(outcome.output);
        }
        if ((command.time_limit && std::chrono::steady_clock::now() - started > *command.time_limit) ||
            (command.may_go_on && !command.may_go_on([&] { return child.processor_time(); }))) {
            outcome.timed_out = true;
            return outcome;
        }
    }
}

void run_in_place(const Command& command) {
    end_like(run_in_foreground(command));
}

void start_detached(const Command& command) {
    const Handle nothing = win32::open(L"NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
    const Child child(command, {native(nothing), native(nothing), native(nothing)}, Child::Place::Detached);
}

void end_like(Ending ending) {
    ExitProcess(static_cast<UINT>(ending.exit_code));
}

Ending run_in_foreground(const Command& command) {
    // Ctrl-C reaches the child too, and is its to answer.
    const PHANDLER_ROUTINE ignore = [](DWORD /*event*/) { return TRUE; };
    SetConsoleCtrlHandler(ignore, TRUE);
    Child child(command,
                {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)},
                Child::Place::Foreground);
    const auto exit_code = child.wait(INFINITE).value_or(1);
    SetConsoleCtrlHandler(ignore, FALSE);
    return {static_cast<int>(exit_code)};
}

std::vector<Path> find_programs(std::string_view name) {
    const Path filename = to_path(std::string(name) + (to_lower(name).ends_with(".exe") ? "" : ".exe"));
    const std::string folders = replace_all(variable("PATH").value_or(""), "\"", "");
    std::vector<Path> found;
    for (const std::string_view folder : split(folders, path_list_separator())) {
        const Path candidate = to_path(folder) / filename;
        // Unlike `is_file`, this passes over a folder that may not be read.
        const DWORD attributes = GetFileAttributesW(win32::extended(candidate).c_str());
        if (!folder.empty() && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0 && !opens_the_store(candidate)) {
            found.push_back(absolute_path(candidate));
        }
    }
    return found;
}

Path current_executable() {
    return real_path(
        win32::read_text([](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); }));
}

} // namespace rwheel::base
