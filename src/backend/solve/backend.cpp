#include "backend/solve/backend.h"

#include "backend/builds.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "gpu/ranking.h"
#include "resolver/lookup.h"
#include "spec/filename.h"

#include <algorithm>
#include <span>

namespace rwheel::backend {
namespace {

catalogue::Situation situation_of(const Inputs& inputs, std::optional<gpu::VendorIndex> index,
                                  const std::optional<spec::Version>& torch, const catalogue::Toolkit& toolkit,
                                  std::vector<std::string> targets) {
    if (targets.empty() && index && !index->family.empty()) {
        for (const catalogue::Architecture& architecture : inputs.catalogue.architectures) {
            if (gpu::same_family(architecture.family, index->family)) {
                targets.push_back(architecture.name);
            }
        }
    }
    // A copy of a vendor's build has the same traits.
    if (const auto originals = torch && !index ? indexes_with_build(inputs.catalogue, *torch, "", inputs.system)
                                               : std::vector<gpu::VendorIndex>();
        !originals.empty()) {
        index = originals.front();
    }
    return {toolkit.runtime,   toolkit.version, torch, inputs.system, index ? index->entry->name : "",
            std::move(targets)};
}

class Lister {
public:
    Lister(const Decision& decision, Candidate candidate, index::Client& client)
        : decision_(decision), inputs_(decision.inputs), installed_(inputs_.torch), candidate_(std::move(candidate)),
          client_(client) {}

    std::vector<Backend> list() {
        if (candidate_.keeps_torch) {
            return {make(label_of(installed_.version()), {installed_.version()})};
        }
        std::optional<gpu::VendorIndex>& index = candidate_.index;
        for (const spec::PackageName& member : index ? wanted_members() : std::vector<spec::PackageName>{}) {
            client_.prefetch_page(location_of(*index), member);
        }
        Builds builds = builds_of(torch_name());
        // `--mirror` may lead to a flat copy.
        if (builds.empty() && index && index->toolkit && !index->is_flat &&
            client_.page(location_of(*index), torch_name()).files().empty()) {
            index = pytorch::find_layout(*index, client_).value_or(*index);
            builds = builds_of(torch_name());
        }
        std::vector<Backend> backends;
        for (const auto& [label, versions] : builds) {
            backends.push_back(make(label, {versions.begin(), versions.end()}));
        }
        index ? order_on_vendors_index(backends) : order_on_users_indexes(backends);
        if (inputs_.goal.adaptation && inputs_.goal.adaptation->date && !inputs_.upgrades_torch()) {
            aim_at(torch_of_repository(inputs_, client_), backends);
        }
        if (!inputs_.upgrades_torch()) {
            std::ranges::stable_partition(backends, &Backend::is_installed);
        }
        if (backends.empty()) {
            backends.push_back(make(std::nullopt, {}));
        }
        return backends;
    }

private:
    /// The versions with a wheel for the target that the request allows, by label and newest first.
    using Builds = std::map<std::string, std::set<spec::Version, std::greater<>>>;

    [[nodiscard]] Builds builds_of(const spec::PackageName& name) const {
        const PackageRequest& wanted = inputs_.asked.about(name);
        if (wanted.by_url) {
            return wanted.pin ? Builds{{label_of(*wanted.pin), {*wanted.pin}}} : Builds{};
        }
        Builds builds;
        const auto& index = candidate_.index;
        for (const index::Location& location :
             index ? std::vector{location_of(*index)} : all_locations(inputs_.asked.users)) {
            for (const index::File& file : client_.page(location, name).files()) {
                const auto wheel = spec::WheelFilename::parse(file.filename);
                if (wheel && inputs_.environment.target.tags().rank(wheel->tags) &&
                    wanted.specifier.contains(wheel->version)) {
                    builds[label_of(wheel->version)].insert(wheel->version);
                }
            }
        }
        return builds;
    }

    /// Each backend takes its first sound torch that is not older than `wanted`.
    void aim_at(const std::optional<spec::Version>& wanted, std::vector<Backend>& backends) const {
        const catalogue::Catalogue& catalogue = inputs_.catalogue;
        for (Backend& backend : backends) {
            for (const spec::Version& torch : backend.listed) {
                const auto rules = catalogue.rules_for(torch_name(), torch, backend.situation(decision_, torch));
                if (wanted && torch >= *wanted && !torch.is_prerelease() && !backend.is_installed &&
                    std::ranges::all_of(rules,
                                        [](const auto* it) { return it->effect == catalogue::Effect::Advise; }) &&
                    !gpu::check_toolkit(catalogue, backend.toolkit_of(decision_, torch), decision_.hardware,
                                        inputs_.system, torch)) {
                    backend.torch = torch;
                }
            }
        }
    }

    /// The members beside torch that the set is likely to need.
    [[nodiscard]] std::vector<spec::PackageName> wanted_members() const {
        std::vector<spec::PackageName> members;
        const catalogue::TorchSet& set = inputs_.catalogue.torch_set;
        for (const spec::PackageName& member : set.built_together) {
            const bool is_wanted =
                inputs_.asked.about(member).required || inputs_.installed().find(member) ||
                (base::has(set.expected, member) && !(installed_.distribution && inputs_.upgrades_torch()));
            if (is_wanted && member != torch_name() && !inputs_.asked.about(member).by_url) {
                members.push_back(member);
            }
        }
        return members;
    }

    [[nodiscard]] bool has_installed_torch(const Backend& backend) const {
        if (!installed_.distribution || backend.label != label_of(installed_.version())) {
            return false;
        }
        if (backend.keeps_torch || (backend.index && base::has(installed_.origins, *backend.index))) {
            return true;
        }
        // A build from source has no label, just as PyPI's has none.
        if (!backend.index) {
            return !is_custom_build(installed_.version()) || base::has(backend.listed, installed_.version());
        }
        // Where the origin is only a guess, another host of the same builds will do.
        const auto guess = installed_.memory.torch.empty() ? installed_.origin() : std::nullopt;
        return guess && guess->entry->channel == backend.index->entry->channel &&
               gpu::same_family(guess->family, backend.index->family);
    }

    [[nodiscard]] Backend make(std::optional<std::string> label, std::vector<spec::Version> listed) const {
        const gpu::Hardware& hardware = decision_.hardware;
        Backend backend{candidate_, std::move(label), std::move(listed)};
        backend.torch = backend.listed.empty() ? std::nullopt : std::optional(backend.listed.front());
        backend.is_installed = has_installed_torch(backend);
        backend.targets = hardware.targets;
        base::add_each_once(backend.targets, hardware.spare_targets);
        if (hardware.runtime == catalogue::Runtime::Rocm &&
            (!backend.index || base::has(installed_.origins, *backend.index))) {
            base::add_each_once(backend.targets, installed_.device_targets);
        }
        const auto is_allowed = [&](const spec::Version& torch) {
            return std::ranges::none_of(inputs_.goal.shunned_torch, [&](const ShunnedTorch& it) {
                return it.when.holds(backend.situation(decision_, torch));
            });
        };
        // What goes with torch is chosen for the expected one.
        if (const auto first = std::ranges::find_if(backend.listed, is_allowed); first != backend.listed.end()) {
            backend.torch = *first;
        }
        for (const catalogue::Pairing& pairing : inputs_.catalogue.pairings) {
            for (const spec::PackageName& name : pairing.adds) {
                const bool is_had = backend.keeps_torch ? inputs_.environment.installed.find(name) != nullptr
                                                        : !pairing.when.holds(backend.situation(decision_)) ||
                                                              builds_of(name).contains(backend.label.value_or(""));
                if (!is_had) {
                    backend.lacks.insert(name);
                }
            }
        }
        return backend;
    }

    void order_on_vendors_index(std::vector<Backend>& backends) const {
        std::ranges::stable_sort(backends, [&](const Backend& left, const Backend& right) {
            return left.toolkit_of(decision_, *left.torch).is_newer_than(right.toolkit_of(decision_, *right.torch));
        });
        for (const spec::PackageName& member :
             backends.size() > 1 ? wanted_members() : std::vector<spec::PackageName>()) {
            const Builds builds = builds_of(member);
            const auto lacking =
                std::ranges::stable_partition(backends, [&](const Backend& it) { return builds.contains(*it.label); });
            for (Backend& complete : std::span(backends.begin(), lacking.begin())) {
                for (const Backend& other : lacking) {
                    complete.others_lack.emplace(*other.label, member);
                }
            }
        }
    }

    void order_on_users_indexes(std::vector<Backend>& backends) const {
        std::ranges::sort(backends, std::greater{}, &Backend::torch);
        if (decision_.prefers_hardware) {
            std::ranges::stable_partition(backends, [&](const Backend& it) {
                return it.toolkit_of(decision_, *it.torch).runtime == decision_.hardware.runtime;
            });
        }
    }

    const Decision& decision_;
    const Inputs& inputs_;
    const InstalledTorch& installed_;
    Candidate candidate_;
    index::Client& client_;
};

} // namespace

catalogue::Toolkit Backend::toolkit_of(const Decision& decision, const spec::Version& version) const {
    const Inputs& inputs = decision.inputs;
    if (is_installed && version == inputs.torch.version()) {
        return *inputs.torch.toolkit;
    }
    return !index && is_custom_build(version) ? catalogue::Toolkit{.runtime = decision.hardware.runtime}
                                              : backend::toolkit_of(inputs.catalogue, index, version, inputs.system);
}

catalogue::Situation Backend::situation(const Decision& decision, const std::optional<spec::Version>& version) const {
    const auto& chosen = version ? version : torch;
    return situation_of(decision.inputs, index, chosen, chosen ? toolkit_of(decision, *chosen) : catalogue::Toolkit(),
                        targets);
}

catalogue::Situation installed_situation(const Inputs& inputs) {
    const InstalledTorch& torch = inputs.torch;
    return torch.distribution
               ? situation_of(inputs, torch.origin(), torch.version(), *torch.toolkit, torch.memory.targets)
               : catalogue::Situation{.system = inputs.system};
}

std::optional<spec::Version> torch_of_repository(const Inputs& inputs, index::Client& client) {
    std::optional<spec::Version> newest;
    const std::int64_t date = inputs.goal.adaptation.value().date.value_or(INT64_MAX);
    for (const index::Location& location : all_locations(inputs.asked.users)) {
        for (const index::File& file : client.page(location, torch_name()).files()) {
            const auto version = resolver::version_in(file.filename, torch_name());
            if (version && !version->is_prerelease() && file.upload_time.value_or(INT64_MAX) <= date &&
                inputs.asked.about(torch_name()).specifier.contains(*version)) {
                newest = std::max(newest, std::optional(version->without_local()));
            }
        }
    }
    return newest;
}

std::vector<Backend> list_backends(const Decision& decision, Candidate candidate, index::Client& client) {
    return Lister(decision, std::move(candidate), client).list();
}

} // namespace rwheel::backend
