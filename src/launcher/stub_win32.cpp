// The front of every script's .exe. Such a file is laid out as pip's are:
//
//     this program, NUL, `#!"C:\path\python.exe" options`, LF, a ZIP holding __main__.py
//
// and runs `"C:\path\python.exe" options "C:\path\script.exe" arguments`, as Python can run any file that ends in a
// ZIP. The path may start with `<launcher_dir>\`. Each script has a copy, so this links no C++ library.

#include <windows.h>

#include <cstring>
#include <cwchar>
#include <initializer_list>
#include <string_view>

namespace {

/// The longest command line that Windows allows.
constexpr int text_limit = 32768;
wchar_t own_path[text_limit];
wchar_t shebang[text_limit];

class Text {
public:
    void add(std::initializer_list<std::wstring_view> parts) {
        for (const std::wstring_view part : parts) {
            for (std::size_t i = 0; i < part.size() && size_ < text_limit; ++i) {
                text_[size_++] = part[i];
            }
        }
    }
    wchar_t* data() { return text_; }

private:
    wchar_t text_[text_limit + 1];
    int size_;
};

Text command;
Text message;

[[noreturn]] void fail(std::initializer_list<std::wstring_view> parts) {
    message.add({own_path, L": "});
    message.add(parts);
    message.add({L"\r\n"});
#ifdef LAUNCHER_HAS_NO_CONSOLE
    MessageBoxW(nullptr, message.data(), own_path, MB_ICONERROR);
#else
    static char utf8[3 * text_limit + 1];
    const HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    DWORD count = 0;
    if (!WriteConsoleW(errors, message.data(), static_cast<DWORD>(std::wcslen(message.data())), &count, nullptr)) {
        WideCharToMultiByte(CP_UTF8, 0, message.data(), -1, utf8, sizeof utf8, nullptr, nullptr);
        WriteFile(errors, utf8, static_cast<DWORD>(std::strlen(utf8)), &count, nullptr);
    }
#endif
    ExitProcess(1);
}

std::string_view own_bytes() {
    const HANDLE file =
        CreateFileW(own_path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, 0, nullptr);
    DWORD size = GetFileSize(file, nullptr);
    void* bytes = file != INVALID_HANDLE_VALUE ? HeapAlloc(GetProcessHeap(), 0, size) : nullptr;
    if (bytes == nullptr || !ReadFile(file, bytes, size, &size, nullptr)) {
        fail({L"cannot read itself"});
    }
    // An open file would stop the script from uninstalling its own package.
    CloseHandle(file);
    return {static_cast<const char*>(bytes), size};
}

/// The line before the ZIP, without `#!` and LF.
std::wstring_view read_shebang() {
    // The ZIP's last record holds the size of its directory, and how far into the ZIP that starts.
    struct {
        DWORD size, offset;
    } directory{};
    constexpr std::size_t record_size = 22;
    std::string_view bytes = own_bytes();
    std::memcpy(&directory, bytes.data() + bytes.size() - record_size + 12, sizeof directory);
    const std::size_t zip_size = record_size + directory.size + directory.offset;
    bytes.remove_suffix(zip_size < bytes.size() ? zip_size + 1 : bytes.size());
    bytes.remove_prefix(bytes.rfind('\0') + 1);
    if (!bytes.starts_with("#!")) {
        fail({L"this file is damaged; install its package again"});
    }
    const int length =
        MultiByteToWideChar(CP_UTF8, 0, bytes.data() + 2, static_cast<int>(bytes.size()) - 2, shebang, text_limit);
    return {shebang, static_cast<std::size_t>(length)};
}

/// What follows our own name on the command line, exactly as it was written.
const wchar_t* own_arguments() {
    const wchar_t* rest = GetCommandLineW();
    for (bool quoted = false; *rest != 0 && (quoted || (*rest != L' ' && *rest != L'\t')); ++rest) {
        quoted = quoted != (*rest == L'"');
    }
    return rest;
}

void write_command() {
    constexpr std::wstring_view beside = L"\"<launcher_dir>";
    std::wstring_view python = read_shebang();
    if (python.starts_with(beside)) {
        python.remove_prefix(beside.size());
        command.add({L"\"", {own_path, std::wcsrchr(own_path, L'\\')}});
    }
    command.add({python, L" \"", own_path, L"\"", own_arguments()});
}

/// Python dies with this process. Programs that it starts may outlive both.
HANDLE make_job() {
    const HANDLE job = CreateJobObjectW(nullptr, nullptr);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    return job;
}

HANDLE inheritable(DWORD stream) {
    const HANDLE handle = GetStdHandle(stream);
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return handle;
}

} // namespace

int main() {
    GetModuleFileNameW(nullptr, own_path, text_limit);
    write_command();
    // Ctrl-C reaches Python too, and is its to answer.
    SetConsoleCtrlHandler([](DWORD /*event*/) { return TRUE; }, TRUE);

    STARTUPINFOW startup{};
    GetStartupInfoW(&startup);
    startup.dwFlags |= STARTF_USESTDHANDLES;
    startup.hStdInput = inheritable(STD_INPUT_HANDLE);
    startup.hStdOutput = inheritable(STD_OUTPUT_HANDLE);
    startup.hStdError = inheritable(STD_ERROR_HANDLE);
    PROCESS_INFORMATION python{};
    if (!CreateProcessW(nullptr, command.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr, &startup,
                        &python)) {
        fail({L"cannot start ", shebang, L"; if the environment was moved, install this script's package again"});
    }
    AssignProcessToJobObject(make_job(), python.hProcess);
    ResumeThread(python.hThread);
#ifdef LAUNCHER_HAS_NO_CONSOLE
    // The pointer shows as busy until a new GUI program has taken a message.
    MSG unused;
    PostMessageW(nullptr, WM_NULL, 0, 0);
    GetMessageW(&unused, nullptr, 0, 0);
#endif

    WaitForSingleObject(python.hProcess, INFINITE);
    DWORD exit_code = 1;
    GetExitCodeProcess(python.hProcess, &exit_code);
    ExitProcess(exit_code);
}
