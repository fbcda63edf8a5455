#include "gpu/ranking.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

bool allows(const std::vector<spec::Os>& systems, spec::Os system) {
    return systems.empty() || base::has(systems, system);
}

std::string family_of(const Catalogue& catalogue, const std::string& target) {
    const Architecture* architecture = catalogue.architecture(target);
    return architecture ? architecture->family : "";
}

std::optional<Rejection> check_targets(const Catalogue& catalogue, const VendorIndex& index, const Hardware& hardware,
                                       spec::Os system, const std::optional<spec::Version>& torch) {
    const Index& entry = *index.entry;
    const Situation situation{entry.runtime, index.toolkit ? index.toolkit->version : std::nullopt, torch, system,
                              entry.name};
    for (const std::string& target : hardware.targets) {
        const auto adds_it = [&](ExtraKernels extra) {
            extra.when.torch = torch ? extra.when.torch : spec::SpecifierSet();
            return extra.when.holds(situation) && matches_any(extra.targets, target);
        };
        if (!entry.targets.empty() && !matches_any(entry.targets, target) &&
            std::ranges::none_of(catalogue.extra_kernels, adds_it)) {
            return NoKernelsFor{target};
        }
    }
    return std::nullopt;
}

/// The folders of an entry that could serve the hardware.
std::vector<VendorIndex> instances(const Catalogue& catalogue, const Index& entry, const Hardware& hardware) {
    std::vector<VendorIndex> found;
    const std::string& url = entry.urls.front();
    if (base::contains(url, "{toolkit}")) {
        for (const std::string& toolkit : entry.toolkits) {
            found.push_back(instantiate(entry, toolkit));
        }
    } else if (!base::contains(url, "{family}")) {
        found.push_back(instantiate(entry, ""));
    } else if (!hardware.targets.empty() && !family_of(catalogue, hardware.targets.front()).empty()) {
        found.push_back(instantiate(entry, family_of(catalogue, hardware.targets.front())));
    }
    return found;
}

Ranking rank_channel(const Catalogue& catalogue, const Hardware& hardware, spec::Os system, Channel channel) {
    Ranking ranking;
    for (const Index& entry : catalogue.indexes) {
        if (entry.runtime != hardware.runtime || entry.on_request || entry.channel != channel) {
            continue;
        }
        for (VendorIndex& index : instances(catalogue, entry, hardware)) {
            auto rejection = check_index(catalogue, index, hardware, system);
            if (!rejection) {
                rejection = check_targets(catalogue, index, hardware, system, {});
            }
            if (rejection) {
                ranking.passed_over.push_back({std::move(index), *rejection});
            } else {
                ranking.ranked.push_back(std::move(index));
            }
        }
    }
    return ranking;
}

struct Describer {
    std::string operator()(const OtherRuntime& it) const {
        return fmt::format("is built for {}", it.built_for == Runtime::Cpu ? "the CPU" : runtime_title(it.built_for));
    }
    std::string operator()(const NoWheelsFor& it) const {
        return fmt::format("has no wheels for {}", system_title(it.system));
    }
    std::string operator()(const NoKernelsFor& it) const { return "has no kernels for " + it.target; }
    std::string operator()(const DriverTooOld& it) const {
        return fmt::format("needs driver {} or later, not {}", it.needed, it.found);
    }
    std::string operator()(const OtherChannel& it) const {
        return fmt::format("needs `--channel {}`", channel_key(it.channel));
    }
};

} // namespace

std::string describe(const Rejection& rejection) {
    return std::visit(Describer{}, rejection);
}

std::optional<Rejection> check_index(const Catalogue& catalogue, const VendorIndex& index, const Hardware& hardware,
                                     spec::Os system, const std::optional<spec::Version>& torch) {
    const Index& entry = *index.entry;
    if (!allows(entry.systems, system)) {
        return NoWheelsFor{system};
    }
    // PyTorch keeps its macOS builds, which can all use Metal, with the CPU ones.
    if (hardware.runtime == Runtime::Cpu || (hardware.runtime == Runtime::Mps && entry.runtime == Runtime::Cpu)) {
        return std::nullopt;
    }
    if (entry.runtime != hardware.runtime) {
        return OtherRuntime{entry.runtime};
    }
    for (const std::string& target : hardware.targets) {
        const Architecture* known = catalogue.architecture(target);
        if (known && !allows(known->systems, system)) {
            return NoWheelsFor{system};
        }
        if (!index.family.empty() && !same_family(index.family, family_of(catalogue, target))) {
            return NoKernelsFor{target};
        }
    }
    if (auto rejection =
            index.family.empty() ? check_targets(catalogue, index, hardware, system, torch) : std::nullopt) {
        return rejection;
    }
    const auto& needed = system == spec::Os::Windows ? entry.windows_driver : entry.linux_driver;
    if (needed && hardware.driver && *hardware.driver < *needed) {
        return DriverTooOld{*hardware.driver, *needed};
    }
    return std::nullopt;
}

std::optional<Rejection> check_toolkit(const Catalogue& catalogue, const Toolkit& toolkit, const Hardware& hardware,
                                       spec::Os system, const std::optional<spec::Version>& torch) {
    if (hardware.runtime != Runtime::Cpu && toolkit.runtime != hardware.runtime) {
        return OtherRuntime{toolkit.runtime};
    }
    const auto index = index_for_label(catalogue, toolkit.label, Channel::Stable);
    // An entry for all other folders says nothing of their kernels.
    const bool is_known = index && !(index->entry->on_request && index->entry->toolkits.empty());
    return is_known ? check_index(catalogue, *index, hardware, system, torch) : std::nullopt;
}

Ranking rank_indexes(const Catalogue& catalogue, const Hardware& hardware, spec::Os system,
                     std::optional<Channel> channel) {
    Ranking stable = rank_channel(catalogue, hardware, system, Channel::Stable);
    Ranking nightly = rank_channel(catalogue, hardware, system, Channel::Nightly);
    const bool use_nightly = channel ? channel == Channel::Nightly : stable.ranked.empty();
    Ranking& chosen = use_nightly ? nightly : stable;
    const Ranking& other = use_nightly ? stable : nightly;
    if (use_nightly && !channel) {
        chosen.passed_over = stable.passed_over;
    } else if (!other.ranked.empty()) {
        chosen.passed_over.push_back({other.ranked.front(), OtherChannel{other.ranked.front().entry->channel}});
    }
    return std::move(chosen);
}

bool is_served(const Catalogue& catalogue, const Hardware& hardware, spec::Os system) {
    // A CUDA build covers many generations, so one can be chosen by the driver alone.
    const bool is_known = !hardware.targets.empty() || hardware.runtime != Runtime::Rocm;
    return is_known && !rank_indexes(catalogue, hardware, system, {}).ranked.empty();
}

} // namespace rwheel::gpu
