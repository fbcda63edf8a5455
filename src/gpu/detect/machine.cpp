#include "gpu/detect/machine.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "gpu/detect/device_faults.h"
#include "gpu/detect/probe.h"
#include "gpu/detect/questions.h"
#include "gpu/detect/selection.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

void probe(const Catalogue& catalogue, Machine& machine, bool ask_drivers) {
    Readings& readings = *machine.readings;
    const bool is_linux = readings.system() == spec::Os::Linux;
    is_linux ? read_sysfs(catalogue, machine)
             : adopt_adapters(catalogue, readings.answer(questions::adapters), machine);
    if (!ask_drivers) {
        return;
    }
    const bool is_wsl = is_linux && readings.is_wsl();
    if (is_wsl || machine.nvidia_driver || (is_linux && readings.exists("dev/nvidiactl"))) {
        adopt_nvidia_answer(readings.answer(questions::nvidia), machine);
    }
    if (is_wsl && machine.devices.empty()) {
        const base::Json adapters = readings.answer(questions::adapters);
        adopt_adapters(catalogue, adapters, machine);
        if (adapters.is_null()) {
            machine.faults.push_back({.kind = "machine",
                                      .text = "Windows could not be asked which GPUs WSL2 has",
                                      .remedy = "name yours with `--gpu`"});
        }
    }
}

} // namespace

Device Device::of(const Catalogue& catalogue, const std::string& vendor, const std::string& target) {
    const Vendor* maker = catalogue.vendor(vendor);
    const Architecture* known = catalogue.architecture(target);
    return {.name = fmt::format("{} {}", maker ? maker->title : vendor, known ? known->products : "GPU"),
            .vendor = vendor,
            .target = target};
}

std::string Device::to_string() const {
    return target.empty() ? name : fmt::format("{} ({})", name, target);
}

std::vector<Device> Machine::selected() const {
    std::vector<Device> found = devices;
    std::erase_if(found, [](const Device& device) { return !device.selected; });
    return found;
}

bool Machine::has_any(const std::vector<std::string>& targets) const {
    return std::ranges::any_of(
        devices, [&](const Device& device) { return device.selected && base::has(targets, device.target); });
}

std::vector<std::string> Machine::warnings() const {
    std::vector<std::string> all;
    for (const Fault& fault : faults) {
        if (fault.weight != Fault::Weight::Clue) {
            all.push_back(fmt::format("{}; {}", fault.text, fault.remedy));
        }
    }
    return all;
}

std::shared_ptr<Readings> readings_for(const DetectOptions& options) {
    return options.report    ? std::make_shared<Readings>(options.report->readings)
           : options.sysroot ? std::make_shared<Readings>(*options.sysroot)
                             : std::make_shared<Readings>();
}

Machine detect_machine(const Catalogue& catalogue, const DetectOptions& options) {
    if (options.sysroot && !base::is_directory(*options.sysroot)) {
        throw base::bad_input(
            fmt::format("RWHEEL_SYSROOT names `{}`, which is not a folder", base::to_text(*options.sysroot)),
            "unset it to detect this machine's GPUs");
    }
    Machine machine{.readings = readings_for(options)};
    probe(catalogue, machine, options.ask_drivers);
    if (options.nvidia_driver) {
        machine.nvidia_driver = options.nvidia_driver;
        machine.driver_is_given = true;
    }
    select_devices(catalogue, machine, options.system,
                   [&](std::string_view name) { return machine.readings->variable(std::string(name)); });
    std::ranges::move(device_faults(catalogue, machine, options.system), std::back_inserter(machine.faults));
    return machine;
}

} // namespace rwheel::gpu
