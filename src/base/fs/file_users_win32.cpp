#include "base/os/support_win32.h"
#include "base/text/format.h"

#include <restartmanager.h>
#include <tlhelp32.h>

#include <algorithm>
#include <array>
#include <set>

namespace rwheel::base::win32 {
namespace {

/// The Restart Manager knows who has a file open, but takes no folders.
std::set<DWORD> processes_with_open(const Path& file) {
    DWORD session = 0;
    std::array<wchar_t, CCH_RM_SESSION_KEY + 1> key{};
    if (RmStartSession(&session, 0, key.data()) != ERROR_SUCCESS) {
        return {};
    }
    const Path full = absolute_path(file);
    const wchar_t* name = full.c_str();
    std::vector<RM_PROCESS_INFO> found(64);
    UINT count = static_cast<UINT>(found.size());
    UINT needed = 0;
    DWORD reasons = 0;
    std::set<DWORD> ids;
    if (RmRegisterResources(session, 1, &name, 0, nullptr, 0, nullptr) == ERROR_SUCCESS &&
        RmGetList(session, &needed, &count, found.data(), &reasons) == ERROR_SUCCESS) {
        for (UINT i = 0; i < std::min(count, needed); ++i) {
            ids.insert(found[i].Process.dwProcessId);
        }
    }
    RmEndSession(session);
    return ids;
}

bool has_loaded(DWORD process, const Path& place) {
    const Handle modules = own(CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, process));
    MODULEENTRY32W module{.dwSize = sizeof module};
    for (bool more = modules && Module32FirstW(native(modules), &module); more;
         more = Module32NextW(native(modules), &module)) {
        if (is_within(without_prefix(module.szExePath), place)) {
            return true;
        }
    }
    return false;
}

} // namespace

std::vector<std::string> processes_using(const Path& path) {
    const std::set<DWORD> with_open = processes_with_open(path);
    const Path place = absolute_path(path);
    const Handle processes = own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
    std::vector<std::string> users;
    PROCESSENTRY32W process{.dwSize = sizeof process};
    for (bool more = processes && Process32FirstW(native(processes), &process); more;
         more = Process32NextW(native(processes), &process)) {
        const DWORD id = process.th32ProcessID;
        // To the snapshot, process 0 means this one.
        if (id != 0 && id != GetCurrentProcessId() && (with_open.contains(id) || has_loaded(id, place))) {
            users.push_back(fmt::format("{} (process {})", narrow(process.szExeFile), id));
        }
    }
    return users;
}

} // namespace rwheel::base::win32
