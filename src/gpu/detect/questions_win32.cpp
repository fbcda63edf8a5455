#include "gpu/detect/questions.h"

#include "base/os/process.h"
#include "base/os/support_win32.h"
#include "base/text/format.h"
#include "gpu/detect/machine.h"

#include <cfgmgr32.h>
#include <setupapi.h>

#include <array>
#include <memory>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

constexpr GUID display_class{0x4d36e968, 0xe325, 0x11ce, {0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18}};

/// Below HKEY_LOCAL_MACHINE. Of a list, the first; nothing if it is absent.
std::optional<std::string> registry_text(const std::string& key, const wchar_t* name) {
    std::array<wchar_t, 2048> buffer{};
    DWORD size = sizeof buffer;
    const LSTATUS status = RegGetValueW(HKEY_LOCAL_MACHINE, base::win32::widen(key).c_str(), name,
                                        RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr, buffer.data(), &size);
    return status == ERROR_SUCCESS ? std::optional(base::win32::narrow(buffer.data())) : std::nullopt;
}

/// One display adapter, as Plug and Play knows it. Absent facts are empty.
struct Adapter {
    HDEVINFO set;
    SP_DEVINFO_DATA entry{.cbSize = sizeof entry};

    /// Of a list, the first.
    std::string text(DWORD property) {
        std::array<wchar_t, 2048> buffer{};
        SetupDiGetDeviceRegistryPropertyW(set, &entry, property, nullptr, reinterpret_cast<BYTE*>(buffer.data()),
                                          sizeof buffer - sizeof(wchar_t), nullptr);
        return base::win32::narrow(buffer.data());
    }

    std::optional<DWORD> number(DWORD property) {
        DWORD value = 0;
        const bool known = SetupDiGetDeviceRegistryPropertyW(set, &entry, property, nullptr,
                                                             reinterpret_cast<BYTE*>(&value), sizeof value, nullptr);
        return known ? std::optional(value) : std::nullopt;
    }

    std::string address() {
        const auto bus = number(SPDRP_BUSNUMBER);
        const auto slot = number(SPDRP_ADDRESS);
        return bus && slot ? fmt::format("0000:{:02x}:{:02x}.{:x}", *bus, *slot >> 16, *slot & 0xffff) : "";
    }

    [[nodiscard]] bool is_disabled() const {
        ULONG status = 0;
        ULONG problem = 0;
        return CM_Get_DevNode_Status(&status, &problem, entry.DevInst, 0) == CR_SUCCESS &&
               (problem == CM_PROB_DISABLED || problem == CM_PROB_HARDWARE_DISABLED);
    }

    std::optional<std::string> driver_value(const wchar_t* name) {
        return registry_text(R"(System\CurrentControlSet\Control\Class\)" + text(SPDRP_DRIVER), name);
    }

    base::Json to_json() {
        const auto adrenalin = driver_value(L"RadeonSoftwareVersion");
        return base::Json::Object{
            {"id", text(SPDRP_HARDWAREID)},
            {"name", text(SPDRP_DEVICEDESC)},
            {"address", address()},
            {"disabled", is_disabled()},
            {"provider", driver_value(L"ProviderName")},
            {"driver", driver_value(L"DriverVersion")},
            {"adrenalin", adrenalin ? adrenalin : registry_text(R"(Software\AMD\CN)", L"RadeonSoftwareVersion")}};
    }
};

base::Json list_adapters() {
    // The registry also remembers cards that were taken out; this list does not.
    const std::unique_ptr<void, decltype(&SetupDiDestroyDeviceInfoList)> adapters(
        SetupDiGetClassDevsW(&display_class, nullptr, nullptr, DIGCF_PRESENT), SetupDiDestroyDeviceInfoList);
    base::Json::Array all;
    Adapter adapter{adapters.get()};
    for (DWORD index = 0; SetupDiEnumDeviceInfo(adapter.set, index, &adapter.entry); ++index) {
        all.push_back(adapter.to_json());
    }
    return all;
}

base::Json read_windows_settings() {
    const base::Path system =
        base::win32::read_text([](wchar_t* buffer, DWORD size) { return GetSystemDirectoryW(buffer, size); });
    std::vector<std::string> missing{"vcruntime140_1.dll", "msvcp140.dll"};
    std::erase_if(missing, [&](const std::string& name) { return base::exists(system / name); });

    DWORD app_control = 0;
    DWORD size = sizeof app_control;
    RegGetValueW(HKEY_LOCAL_MACHINE, LR"(System\CurrentControlSet\Control\CI\Policy)",
                 L"VerifiedAndReputablePolicyState", RRF_RT_REG_DWORD, nullptr, &app_control, &size);
    const auto paging =
        registry_text(R"(System\CurrentControlSet\Control\Session Manager\Memory Management)", L"PagingFiles");
    return base::Json::Object{
        {"missing_dlls", base::Json::array_of(missing)},
        {"visual_cpp", registry_text(R"(Software\Microsoft\VisualStudio\14.0\VC\Runtimes\x64)", L"Version")},
        {"smart_app_control", app_control == 1},
        {"paging_is_off", paging && paging->empty()}};
}

} // namespace

base::Json ask_system(std::string_view question) {
    if (question == questions::nvidia) {
        return ask_nvidia_driver(base::current_executable(), {std::string(driver_query_command)});
    }
    return question == questions::adapters ? list_adapters() : read_windows_settings();
}

bool is_open_to_user(const base::Path& /*device_file*/) {
    return true;
}

} // namespace rwheel::gpu
