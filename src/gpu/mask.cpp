#include "gpu/mask.h"

#include "base/text/format.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

std::vector<Device> devices_of(const Machine& machine, const Vendor* vendor) {
    std::vector<Device> devices = machine.devices;
    std::erase_if(devices, [&](const Device& it) { return !vendor || it.vendor != vendor->name || it.is_disabled; });
    return devices;
}

/// Whether a GPU that a runtime lists is one of `targets`. An NVIDIA target may be known only by its generation.
bool is_one_of(const std::vector<std::string>& targets, std::string_view seen) {
    return std::ranges::any_of(targets, [&](std::string_view target) {
        return target == seen ||
               (seen.starts_with("sm_") && seen.substr(0, seen.size() - 1) == target.substr(0, target.size() - 1));
    });
}

} // namespace

std::optional<Mask> Mask::from_json(const base::Json& json) {
    const Mask mask{json["variable"].text(), json["value"].text(), json["targets"].texts(), json["rivals"].texts()};
    return mask.variable.empty() ? std::nullopt : std::optional(mask);
}

base::Json Mask::to_json() const {
    return base::Json::Object{{"variable", variable},
                              {"value", value},
                              {"targets", base::Json::array_of(targets)},
                              {"rivals", base::Json::array_of(rivals)}};
}

std::vector<std::string> preferred_targets(const Catalogue& catalogue, std::vector<std::string> targets) {
    const auto smallness = [&](const std::string& target) {
        const Architecture* known = catalogue.architecture(target);
        return known == nullptr ? 0 : known->minor ? 2 : known->integrated ? 1 : 0;
    };
    const int least = targets.empty() ? 0 : smallness(std::ranges::min(targets, {}, smallness));
    std::erase_if(targets, [&](const std::string& target) { return smallness(target) != least; });
    return targets;
}

bool user_has_mask(const Catalogue& catalogue, const Machine& machine, Runtime runtime) {
    const Vendor* vendor = catalogue.vendor_for(runtime);
    const auto is_set = [&](const std::string& name) { return machine.readings->variable(name).has_value(); };
    return vendor != nullptr && std::ranges::any_of(vendor->masks_on(machine.readings->system()), is_set);
}

std::vector<Mask> masks_to_try(const Catalogue& catalogue, const Machine& machine, Runtime runtime,
                               const std::vector<std::string>& targets, const std::vector<std::string>& seen) {
    constexpr std::size_t most_values = 3;
    const Vendor* vendor = catalogue.vendor_for(runtime);
    const std::size_t count = seen.empty() ? devices_of(machine, vendor).size() : seen.size();
    // torch tells the target only of the GPUs that it calls `cuda`.
    const bool tells_targets = runtime == Runtime::Cuda || runtime == Runtime::Rocm;
    if (vendor == nullptr || !tells_targets || count < 2 || targets.empty()) {
        return {};
    }
    std::vector<std::string> values;
    for (std::size_t i = 0; i < count; ++i) {
        if (seen.empty() || is_one_of(targets, seen[i])) {
            values.push_back(std::to_string(i));
        }
    }
    if (values.size() > 1 && values.size() < count) {
        values.insert(values.begin(), base::join(values, ","));
    }
    values.resize(std::min(values.size(), most_values));

    // The last list is the one that torch itself reads; an earlier one also hides a GPU from the layers below.
    const spec::Os system = machine.readings->system();
    std::vector<Mask> masks;
    for (auto names = vendor->masks.rbegin(); names != vendor->masks.rend(); ++names) {
        for (const std::string& value : values) {
            if (!names->empty() && vendor->reads(names->front(), system)) {
                masks.push_back({names->front(), value, targets, vendor->masks_on(system)});
            }
        }
    }
    return masks;
}

std::optional<Mask> mask_by_system_order(const Catalogue& catalogue, const Machine& machine, Runtime runtime,
                                         const std::vector<std::string>& targets) {
    std::vector<std::string> order;
    for (const Device& device : devices_of(machine, catalogue.vendor_for(runtime))) {
        if (device.is_numbered) {
            order.push_back(device.effective_target());
        }
    }
    if (order.empty() || is_one_of(targets, order.front())) {
        return std::nullopt;
    }
    const std::vector<Mask> masks = masks_to_try(catalogue, machine, runtime, targets, order);
    return masks.empty() ? std::nullopt : std::optional(masks.front());
}

} // namespace rwheel::gpu
