#include "ops/backend/current.h"

#include "base/text/text.h"
#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

/// A per-family torch comes with libraries that are named for the family.
std::string installed_family(const gpu::Catalogue& catalogue, const env::Installed& installed) {
    for (const env::Distribution& distribution : installed.distributions) {
        const std::string& name = distribution.name().to_string();
        if (!catalogue.is_exclusive(distribution.name())) {
            continue;
        }
        for (const gpu::Architecture& architecture : catalogue.architectures) {
            const std::string stem = base::to_lower(architecture.family.substr(0, architecture.family.find('-')));
            if (!stem.empty() && base::contains(name + "-", "-" + stem + "-")) {
                return architecture.family;
            }
        }
    }
    return {};
}

std::vector<gpu::VendorIndex> guess_origins(const gpu::Catalogue& catalogue, const EnvironmentState& around,
                                            const env::Distribution& torch) {
    if (const auto index = torch.direct_url ? gpu::recognise_index(catalogue, torch.direct_url->url) : std::nullopt) {
        return {*index};
    }

    const bool is_multi_arch = std::ranges::any_of(torch.metadata.extras, is_device_extra);
    const std::string family = is_multi_arch ? "" : installed_family(catalogue, around.installed);
    auto origins = indexes_with_build(catalogue, torch.version(), family, around.target.platform().os);
    const auto is_unlike = [&](const gpu::VendorIndex& index) {
        return index.family != family || (family.empty() && index.entry->flat == is_multi_arch);
    };
    if (!std::ranges::all_of(origins, is_unlike)) {
        std::erase_if(origins, is_unlike);
    }
    return origins;
}

} // namespace

Memory Memory::from_json(const base::Json& json) {
    return {json["torch"].text(),    json["index"].text(),       json["gpu"].text(),
            json["targets"].texts(), json["retarget"].boolean(), json["replaced"].text()};
}

base::Json Memory::to_json() const {
    return base::Json::Object{{"torch", torch},       {"index", index},
                              {"gpu", gpu},           {"targets", base::Json::array_of(targets)},
                              {"retarget", retarget}, {"replaced", replaced}};
}

Current Current::read(const gpu::Catalogue& catalogue, const EnvironmentState& around) {
    Current current{.torch = around.installed.find(torch_name()), .memory = Memory::from_json(around.state.backend)};
    if (current.torch && current.memory.torch != current.torch->version().to_string()) {
        current.memory = {.retarget = current.memory.retarget};
        current.origins = guess_origins(catalogue, around, *current.torch);
    } else if (const auto index = gpu::recognise_index(catalogue, current.memory.index)) {
        current.origins = {*index};
    }
    if (current.torch) {
        current.toolkit = toolkit_of(catalogue, current.origins.empty() ? nullptr : &current.origins.front(),
                                     current.torch->version(), around.target.platform().os);
    }
    for (const env::Distribution& distribution : around.installed.distributions) {
        if (const auto target = catalogue.device_wheel_target(distribution.name())) {
            add_once(current.device_targets, *target);
        }
    }
    return current;
}

std::optional<gpu::VendorIndex> Current::origin() const {
    return origins.empty() ? std::nullopt : std::optional(origins.front());
}

gpu::Runtime Current::runtime() const {
    return toolkit ? toolkit->runtime : origins.empty() ? gpu::Runtime::Cpu : origins.front().entry->runtime;
}

std::optional<gpu::Rejection> Current::check(const gpu::Catalogue& catalogue, const gpu::Hardware& hardware,
                                             spec::Os system) const {
    const auto rejection = gpu::check_toolkit(catalogue, *toolkit, hardware, system);
    return rejection || origins.empty() ? rejection : gpu::check_index(catalogue, origins.front(), hardware, system);
}

bool Current::shares_toolkit(const gpu::Catalogue& catalogue, const spec::Version& member, spec::Os system) const {
    if (label_of(member) == label_of(torch->version())) {
        return true;
    }
    return gpu::Toolkit::of(member).value_or(catalogue.toolkit_of(torch->version().without_local(), system)) == toolkit;
}

} // namespace rwheel::ops::backend
