#include "gpu/detect/probe.h"

#include "base/os/process.h"
#include "base/os/support_win32.h"
#include "base/text/format.h"
#include "gpu/detect/nvidia_driver.h"

#include <cfgmgr32.h>
#include <setupapi.h>

#include <array>
#include <memory>

namespace rwheel::gpu {
namespace {

constexpr GUID display_class{0x4d36e968, 0xe325, 0x11ce, {0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18}};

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

    std::string driver_value(const wchar_t* name) {
        const std::wstring key = base::win32::widen(R"(System\CurrentControlSet\Control\Class\)" + text(SPDRP_DRIVER));
        std::array<wchar_t, 256> buffer{};
        DWORD size = sizeof buffer;
        const LSTATUS status =
            RegGetValueW(HKEY_LOCAL_MACHINE, key.c_str(), name, RRF_RT_REG_SZ, nullptr, buffer.data(), &size);
        return status == ERROR_SUCCESS ? base::win32::narrow(buffer.data()) : "";
    }
};

void add_adapter(const Catalogue& catalogue, Adapter& adapter, Machine& machine) {
    auto device = device_from_pnp_id(catalogue, adapter.text(SPDRP_HARDWAREID));
    if (!device) {
        return;
    }
    device->address = adapter.address();
    device->is_disabled = adapter.is_disabled();
    // Until its maker's driver is installed, every card is a "Microsoft Basic Display Adapter".
    if (adapter.driver_value(L"ProviderName") == "Microsoft") {
        machine.warnings.push_back(
            fmt::format("{} runs on Windows's basic display driver; install its maker's", device->name));
    } else {
        if (std::string name = adapter.text(SPDRP_DEVICEDESC); !name.empty()) {
            device->name = std::move(name);
        }
        if (device->vendor == "nvidia") {
            machine.nvidia_driver = DriverVersion::from_windows(adapter.driver_value(L"DriverVersion"));
        }
    }
    machine.devices.push_back(std::move(*device));
}

} // namespace

Machine probe_system(const Catalogue& catalogue, bool ask_drivers) {
    // The registry also remembers cards that were taken out; this list does not.
    const std::unique_ptr<void, decltype(&SetupDiDestroyDeviceInfoList)> adapters(
        SetupDiGetClassDevsW(&display_class, nullptr, nullptr, DIGCF_PRESENT), SetupDiDestroyDeviceInfoList);
    Machine machine;
    Adapter adapter{adapters.get()};
    for (DWORD index = 0; SetupDiEnumDeviceInfo(adapter.set, index, &adapter.entry); ++index) {
        add_adapter(catalogue, adapter, machine);
    }
    if (ask_drivers && machine.nvidia_driver) {
        ask_nvidia_driver(machine, base::current_executable(), {std::string(driver_query_command)});
    }
    return machine;
}

} // namespace rwheel::gpu
