#include "gpu/survey.h"

#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

void select_named(const Catalogue& catalogue, Machine& machine, const std::vector<std::string>& targets) {
    for (Device& device : machine.devices) {
        device.selected = base::has(targets, device.target);
        device.reason = device.selected ? "`--gpu` names it" : "`--gpu` does not name it";
    }
    for (const std::string& target : targets) {
        if (std::ranges::find(machine.devices, target, &Device::target) != machine.devices.end()) {
            continue;
        }
        if (const Vendor* vendor = catalogue.vendor_for(runtime_of_target(catalogue, target))) {
            Device& absent = machine.devices.emplace_back(Device::of(catalogue, vendor->name, target));
            absent.selected = true;
            absent.reason = "`--gpu` names it; it is not in this machine";
        }
    }
}

base::Json index_json(const VendorIndex& index, const std::string& reason) {
    return base::Json::Object{{"name", index.name}, {"url", index.url}, {"reason", reason}};
}

} // namespace

Survey survey(const Catalogue& catalogue, Machine machine, const GpuSpec& spec, spec::Os system,
              std::optional<Channel> channel) {
    if (spec.kind == GpuSpec::Kind::Targets) {
        select_named(catalogue, machine, spec.targets);
    }
    std::optional<VendorIndex> named;
    if (spec.kind == GpuSpec::Kind::Index) {
        named = index_for_label(catalogue, spec.index, channel.value_or(Channel::Stable));
        for (Device& device : machine.devices) {
            if (named && catalogue.vendor(device.vendor)->runtime != named->entry->runtime) {
                device.selected = false;
                device.reason = fmt::format("`--gpu {}` does not use it", spec.index);
            }
        }
    }
    Hardware hardware = hardware_of(catalogue, machine);
    Ranking ranking;
    if (spec.kind == GpuSpec::Kind::Default) {
        machine.faults.push_back({.text = "`--gpu default` takes the default index's torch",
                                  .remedy = "leave it out to use one of these backends"});
    }
    if (!named) {
        ranking = rank_indexes(catalogue, hardware, system, channel);
    } else if (const auto rejection = check_index(catalogue, *named, hardware, system)) {
        ranking.passed_over.push_back({*named, *rejection});
    } else {
        ranking.ranked.push_back(*named);
    }
    auto mask =
        mask_by_system_order(catalogue, machine, hardware.runtime, preferred_targets(catalogue, hardware.targets));
    return {std::move(machine), std::move(hardware), std::move(ranking), std::move(mask)};
}

base::Json Survey::to_json() const {
    using base::Json;

    const auto device_json = [&](const Device& device) {
        return Json::Object{{"name", device.name},
                            {"vendor", device.vendor},
                            {"target", Json::text_or_null(device.target)},
                            {"selected", device.selected},
                            {"address", Json::text_or_null(device.address)},
                            {"reason", Json::text_or_null(device.reason)}};
    };
    return Json::Object{
        {"devices", Json::array_of(machine.devices, device_json)},
        {"nvidia_driver", Json::text_or_null(machine.nvidia_driver ? machine.nvidia_driver->to_string() : "")},
        {"runtime", runtime_key(hardware.runtime)},
        {"backends", Json::array_of(ranking.ranked, [](const auto& it) { return index_json(it, it.entry->reason); })},
        {"passed_over", Json::array_of(ranking.passed_over,
                                       [](const auto& it) { return index_json(it.index, describe(it.rejection)); })},
        {"warnings", Json::array_of(machine.warnings())},
        {"mask", Json::text_or_null(mask ? mask->to_string() : "")},
        {"mask_is_set", mask_is_set},
    };
}

std::string Survey::to_string() const {
    std::string text = machine.devices.empty() ? "No GPU was found.\n" : "Devices (* is selected)\n";
    for (const Device& device : machine.devices) {
        text += fmt::format("  {} {}{}{}\n", device.selected ? '*' : ' ', device, device.reason.empty() ? "" : ": ",
                            device.reason);
    }
    if (machine.nvidia_driver) {
        text += fmt::format("    NVIDIA driver {}\n", *machine.nvidia_driver);
    }
    if (mask) {
        text += fmt::format("    Programs get that card with {}, which {}\n", *mask,
                            mask_is_set ? "this environment sets as torch loads"
                                        : "an environment sets once rwheel has installed torch in it");
    }
    for (const std::string& warning : machine.warnings()) {
        text += fmt::format("  ! {}\n", warning);
    }

    if (hardware.runtime == Runtime::Mps) {
        text += "\nThe default index's torch uses this GPU.\n";
    } else if (ranking.ranked.empty()) {
        text += fmt::format("\nNo index serves {}; `--gpu cpu` installs a CPU build.\n", hardware);
    } else {
        text += fmt::format("\nBackends for {}, best first\n", hardware);
    }
    int place = 0;
    for (const VendorIndex& index : ranking.ranked) {
        text += fmt::format("  {:>2}. {}: {}\n      {}\n", ++place, index.name, index.entry->reason, index.url);
    }
    if (!ranking.passed_over.empty()) {
        text += "\nPassed over\n";
    }
    for (const auto& [index, rejection] : ranking.passed_over) {
        text += fmt::format("  {} {}\n", index.name, describe(rejection));
    }
    return text;
}

} // namespace rwheel::gpu
