#include "base/os/child_win32.h"

#include "base/error.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>
#include <memory>

namespace rwheel::base::win32 {
namespace {

/// Windows would look in the current folder first, and would hand a batch file's arguments to a shell.
Path locate(const Path& program) {
    const Path found = program.has_parent_path() ? program : find_program(to_text(program)).value_or(Path());
    if (found.empty()) {
        SetLastError(ERROR_FILE_NOT_FOUND);
        fail("run", program);
    }
    Path full = absolute_path(found);
    if (const std::string kind = to_lower(to_text(full.extension())); kind == ".bat" || kind == ".cmd") {
        throw bad_input(fmt::format("cannot run the batch file `{}`", to_text(full)), "name the .exe that it starts");
    }
    return full;
}

/// Python would repeat a prefix in `sys.executable`, so it is added only where it is needed.
std::wstring as_short_as_possible(const Path& path) {
    return path.native().size() < MAX_PATH ? path.native() : extended(path);
}

std::wstring command_line_of(const std::wstring& program, const Command& command) {
    std::wstring line = quote_argument(program);
    for (const std::string& argument : command.arguments) {
        line += L' ' + quote_argument(widen(argument));
    }
    return line;
}

/// The environment as one block, sorted by name.
std::wstring variables_of(const Command& command) {
    const auto before = [](const std::wstring& a, const std::wstring& b) { return compare_ignoring_case(a, b) < 0; };
    std::map<std::wstring, std::wstring, decltype(before)> variables;
    const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> inherited(GetEnvironmentStringsW(),
                                                                                 FreeEnvironmentStringsW);
    for (std::wstring_view entry = inherited.get(); !entry.empty(); entry = entry.data() + entry.size() + 1) {
        // Each drive's current folder is kept under a name that starts with `=`.
        variables.emplace(entry.substr(0, entry.find(L'=', 1)), entry);
    }
    for (const auto& [name, value] : command.variables) {
        variables.erase(widen(name));
        if (value) {
            variables.emplace(widen(name), widen(name + '=' + *value));
        }
    }
    std::wstring block;
    for (const auto& [name, entry] : variables) {
        block += entry + L'\0';
    }
    return block + L'\0';
}

/// Without a list, a child would also inherit the pipes of those that other threads are starting.
class StartupInfo {
public:
    explicit StartupInfo(std::array<HANDLE, 3> streams) {
        for (HANDLE& stream : streams) {
            const HANDLE self = GetCurrentProcess();
            if (stream != nullptr && stream != INVALID_HANDLE_VALUE &&
                DuplicateHandle(self, stream, self, &stream, 0, TRUE, DUPLICATE_SAME_ACCESS)) {
                copies_.push_back(own(stream));
                inherited_.push_back(stream);
            }
        }
        SIZE_T size = 0;
        InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
        attributes_.resize(size);
        info_.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes_.data());
        InitializeProcThreadAttributeList(info_.lpAttributeList, 1, 0, &size);
        UpdateProcThreadAttribute(info_.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  static_cast<void*>(inherited_.data()), inherited_.size() * sizeof(HANDLE), nullptr,
                                  nullptr);
        info_.StartupInfo = {.cb = sizeof info_,
                             .dwFlags = STARTF_USESTDHANDLES,
                             .hStdInput = streams[0],
                             .hStdOutput = streams[1],
                             .hStdError = streams[2]};
    }
    StartupInfo(const StartupInfo&) = delete;
    StartupInfo& operator=(const StartupInfo&) = delete;
    ~StartupInfo() { DeleteProcThreadAttributeList(info_.lpAttributeList); }

    STARTUPINFOW* get() { return &info_.StartupInfo; }

private:
    std::vector<Handle> copies_;
    std::vector<HANDLE> inherited_;
    std::vector<char> attributes_;
    STARTUPINFOEXW info_{};
};

} // namespace

std::wstring quote_argument(std::wstring_view argument) {
    if (!argument.empty() && argument.find_first_of(L" \t\n\v\"") == std::wstring_view::npos) {
        return std::wstring(argument);
    }
    // Backslashes are special only before a quote, the closing one included.
    std::wstring quoted = L"\"";
    std::size_t backslashes = 0;
    for (const wchar_t c : argument) {
        quoted.append(c == L'"' ? backslashes + 1 : 0, L'\\');
        quoted += c;
        backslashes = c == L'\\' ? backslashes + 1 : 0;
    }
    return quoted.append(backslashes, L'\\') + L'"';
}

Child::Child(const Command& command, std::array<HANDLE, 3> streams, Place place)
    : ends_descendants_(command.ends_descendants), job_(own(CreateJobObjectW(nullptr, nullptr))) {
    DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    DWORD limits = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    if (place == Place::Background) {
        // Children inherit this: a missing DLL or a crash must end them, not wait for a click.
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
        limits |= JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        flags |= CREATE_NEW_PROCESS_GROUP | (GetConsoleCP() == 0 ? CREATE_NO_WINDOW : 0);
    } else if (place == Place::Detached) {
        flags |= CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    } else {
        // What the user's program starts, such as a browser, is not ours to end.
        limits |= JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    }
    flags |= command.is_idle_work ? IDLE_PRIORITY_CLASS : 0;
    limit_job(limits);

    const std::wstring program = as_short_as_possible(locate(command.program));
    const std::wstring folder = as_short_as_possible(absolute_path(command.working_directory.value_or(".")));
    std::wstring line = command_line_of(program, command);
    std::wstring variables = variables_of(command);
    StartupInfo startup(streams);
    PROCESS_INFORMATION started{};
    if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, variables.data(),
                        command.working_directory ? folder.c_str() : nullptr, startup.get(), &started)) {
        fail("run", command.program);
    }
    process_ = own(started.hProcess);
    const Handle thread = own(started.hThread);
    if (place == Place::Detached) {
        process_ = {};
    } else {
        AssignProcessToJobObject(native(job_), native(process_));
    }
    ResumeThread(native(thread));
}

Child::~Child() {
    if (process_) {
        TerminateJobObject(native(job_), 1);
        // Its files stay locked until it has gone; but a process stuck in a driver may never go.
        WaitForSingleObject(native(process_), 1000);
    }
}

std::optional<DWORD> Child::wait(DWORD milliseconds) {
    if (WaitForSingleObject(native(process_), milliseconds) != WAIT_OBJECT_0) {
        return std::nullopt;
    }
    DWORD code = 0;
    GetExitCodeProcess(native(process_), &code);
    process_ = {};
    // What a build left running, such as a compiler's server, may stay. Otherwise closing the job ends it.
    if (!ends_descendants_) {
        limit_job(0);
    }
    return code;
}

std::chrono::milliseconds Child::processor_time() const {
    constexpr std::int64_t ticks_in_a_millisecond = 10'000;
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION used{};
    QueryInformationJobObject(native(job_), JobObjectBasicAccountingInformation, &used, sizeof used, nullptr);
    return std::chrono::milliseconds((used.TotalUserTime.QuadPart + used.TotalKernelTime.QuadPart) /
                                     ticks_in_a_millisecond);
}

void Child::limit_job(DWORD limits) const {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION information{};
    information.BasicLimitInformation.LimitFlags = limits;
    SetInformationJobObject(native(job_), JobObjectExtendedLimitInformation, &information, sizeof information);
}

} // namespace rwheel::base::win32
