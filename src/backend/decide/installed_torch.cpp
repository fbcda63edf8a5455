#include "backend/decide/installed_torch.h"

#include "backend/builds.h"
#include "backend/vendors/amd.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/secrets.h"
#include "env/verify/gpu_users.h"

namespace rwheel::backend {
namespace {

std::vector<gpu::VendorIndex> guess_origins(const catalogue::Catalogue& catalogue, const EnvironmentState& environment,
                                            const env::Distribution& torch) {
    if (const auto index = torch.direct_url ? gpu::recognise_index(catalogue, torch.direct_url->url) : std::nullopt) {
        return {*index};
    }

    const bool is_multi_arch = amd::has_device_extras(torch.metadata);
    const std::string family = is_multi_arch ? "" : amd::installed_family(catalogue, environment.installed);
    auto origins = indexes_with_build(catalogue, torch.version(), family, environment.target.platform().os);
    const auto is_unlike = [&](const gpu::VendorIndex& index) {
        return index.family != family || (family.empty() && index.entry->flat == is_multi_arch);
    };
    if (!std::ranges::all_of(origins, is_unlike)) {
        std::erase_if(origins, is_unlike);
    }
    return origins;
}

/// A mirror may lag, so its original follows it.
std::vector<gpu::VendorIndex> remembered_origins(const catalogue::Catalogue& catalogue, const Memory& memory) {
    const auto index = gpu::recognise_index(catalogue, memory.index);
    std::vector<gpu::VendorIndex> origins;
    if (index && !memory.mirror.empty()) {
        origins.push_back(*index);
        origins.back().mirror = base::expand_variables(memory.mirror, base::variable);
        origins.back().is_flat = memory.mirror_is_flat;
    }
    if (index) {
        origins.push_back(*index);
    }
    return origins;
}

} // namespace

Memory Memory::from_json(const base::Json& json) {
    return {
        json["torch"].text(),    json["index"].text(),    json["mirror"].text(),      json["mirror_is_flat"].boolean(),
        json["gpu"].text(),      json["targets"].texts(), json["retarget"].boolean(), json["replaced"].text(),
        json["unpinned"].texts()};
}

base::Json Memory::to_json() const {
    return base::Json::Object{{"torch", torch},
                              {"index", index},
                              {"mirror", mirror},
                              {"mirror_is_flat", mirror_is_flat},
                              {"gpu", gpu},
                              {"targets", base::Json::array_of(targets)},
                              {"retarget", retarget},
                              {"replaced", replaced},
                              {"unpinned", base::Json::array_of(unpinned)}};
}

InstalledTorch InstalledTorch::read(const catalogue::Catalogue& catalogue, const EnvironmentState& environment) {
    InstalledTorch torch{environment.installed.find(torch_name()), Memory::from_json(environment.state.backend)};
    if (torch.distribution && torch.memory.torch != torch.version().to_string()) {
        torch.memory = {.retarget = torch.memory.retarget};
        torch.origins = guess_origins(catalogue, environment, *torch.distribution);
    } else if (!torch.memory.index.empty()) {
        torch.origins = remembered_origins(catalogue, torch.memory);
    } else if (torch.distribution) {
        torch.twins = guess_origins(catalogue, environment, *torch.distribution);
    }
    if (torch.distribution) {
        const spec::Os system = environment.target.platform().os;
        torch.toolkit = toolkit_of(catalogue, torch.origin(), torch.version(), system);
        // A label that is borne out tells more, namely which cards the build covers.
        const auto stated = pytorch::stated_toolkit(*torch.distribution, system);
        if (stated && (stated->runtime != torch.toolkit->runtime || is_custom_build(torch.version()))) {
            torch.toolkit = stated;
            std::erase_if(torch.origins, [&](const auto& index) { return index.entry->runtime != stated->runtime; });
        }
    }
    for (const env::Distribution& each : environment.installed.distributions) {
        if (const auto target = catalogue.device_wheel_target(each.name())) {
            base::add_once(torch.device_targets, *target);
        }
    }
    return torch;
}

std::optional<gpu::VendorIndex> InstalledTorch::origin() const {
    return origins.empty() ? std::nullopt : std::optional(origins.front());
}

catalogue::Runtime InstalledTorch::runtime() const {
    return toolkit ? toolkit->runtime : origins.empty() ? catalogue::Runtime::Cpu : origins.front().entry->runtime;
}

std::optional<TorchBuild> InstalledTorch::build() const {
    return distribution ? std::optional(TorchBuild{version(), distribution->direct_url, origin(), memory.targets})
                        : std::nullopt;
}

std::optional<gpu::Rejection> InstalledTorch::check(const catalogue::Catalogue& catalogue,
                                                    const gpu::Hardware& hardware, spec::Os system) const {
    auto rejection = gpu::check_toolkit(catalogue, *toolkit, hardware, system, version());
    if (!rejection && !origins.empty()) {
        rejection = gpu::check_index(catalogue, origins.front(), hardware, system, version());
    }
    if (!rejection || !std::holds_alternative<gpu::NoKernelsFor>(*rejection) || runtime() != catalogue::Runtime::Cuda) {
        return rejection;
    }
    // Its files outrank the catalogue. PTX is no proof, since its libraries may have none; nor is AMD's code, whose
    // BLAS library has a list of its own.
    const std::vector<std::string> kernels = gpu::kernels_in(env::own_code_of(catalogue, *distribution));
    const auto is_served = [&](const std::string& card) {
        return std::ranges::any_of(
            kernels, [&](const std::string& it) { return it.starts_with("sm_") && gpu::can_run(catalogue, card, it); });
    };
    return std::ranges::all_of(hardware.targets, is_served) ? std::nullopt : rejection;
}

bool InstalledTorch::shares_toolkit(const catalogue::Catalogue& catalogue, const spec::Version& member,
                                    spec::Os system) const {
    if (label_of(member) == label_of(version())) {
        return true;
    }
    const catalogue::Toolkit own =
        catalogue::Toolkit::of(member).value_or(catalogue.toolkit_of(version().without_local(), system));
    return is_custom_build(version()) ? own.runtime == runtime() : own == toolkit;
}

} // namespace rwheel::backend
