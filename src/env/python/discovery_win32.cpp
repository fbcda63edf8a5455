#include "env/python/discovery.h"

#include "base/os/support_win32.h"

#include <algorithm>
#include <array>
#include <memory>

namespace rwheel::env {
namespace {

using Key = std::unique_ptr<HKEY__, decltype(&RegCloseKey)>;

/// Null if it is absent.
Key open_key(HKEY parent, const std::wstring& name) {
    HKEY key = nullptr;
    RegOpenKeyExW(parent, name.c_str(), 0, KEY_READ, &key);
    return {key, RegCloseKey};
}

std::vector<std::wstring> names_below(const Key& key) {
    std::vector<std::wstring> names;
    std::array<wchar_t, 256> name{};
    while (key && RegEnumKeyW(key.get(), static_cast<DWORD>(names.size()), name.data(), name.size()) == ERROR_SUCCESS) {
        names.emplace_back(name.data());
    }
    return names;
}

std::wstring text_at(const Key& key, const std::wstring& below, const wchar_t* name) {
    std::array<wchar_t, 4096> text{};
    DWORD size = sizeof text;
    const LSTATUS status = RegGetValueW(key.get(), below.c_str(), name, RRF_RT_REG_SZ, nullptr, text.data(), &size);
    return status == ERROR_SUCCESS ? text.data() : L"";
}

struct Registration {
    std::optional<spec::Version> version;
    base::Path executable;
};

void add_registrations(const Key& company, std::vector<Registration>& found) {
    for (const std::wstring& tag : names_below(company)) {
        base::Path executable = text_at(company, tag + L"\\InstallPath", L"ExecutablePath");
        if (const base::Path folder = text_at(company, tag + L"\\InstallPath", nullptr);
            executable.empty() && !folder.empty()) {
            executable = folder / "python.exe";
        }
        const std::wstring version = text_at(company, tag, L"SysVersion");
        const auto parsed = spec::Version::parse(base::win32::narrow(version.empty() ? tag : version));
        // Uninstallers often leave their keys behind.
        if (base::is_file(executable)) {
            found.push_back({parsed ? std::optional(*parsed) : std::nullopt, executable});
        }
    }
}

} // namespace

std::vector<base::Path> registered_pythons() {
    std::vector<Registration> found;
    for (const Key& companies :
         {open_key(HKEY_CURRENT_USER, LR"(Software\Python)"), open_key(HKEY_LOCAL_MACHINE, LR"(Software\Python)"),
          open_key(HKEY_LOCAL_MACHINE, LR"(Software\WOW6432Node\Python)")}) {
        for (const std::wstring& company : names_below(companies)) {
            add_registrations(open_key(companies.get(), company), found);
        }
    }
    std::ranges::stable_sort(found, std::greater{}, &Registration::version);
    std::vector<base::Path> executables;
    std::ranges::transform(found, std::back_inserter(executables), &Registration::executable);
    return executables;
}

} // namespace rwheel::env
