#include "ops/backend/backend.h"

#include "ops/backend/names.h"
#include "ops/user_indexes.h"
#include "spec/filename.h"

#include <map>
#include <set>
#include <span>

namespace rwheel::ops::backend {
namespace {

/// The versions with a wheel for the target that the request allows, by label and newest first.
using Builds = std::map<std::string, std::set<spec::Version, std::greater<>>>;

std::vector<index::Location> locations_of(const Job& job, const Step& step) {
    return step.index ? std::vector{location_of(*step.index)} : all_locations(job.wishes.users);
}

Builds list_builds(const Job& job, const Step& step, const spec::PackageName& name) {
    const Wish& wish = job.wishes.about(name);
    if (wish.by_url) {
        return wish.pin ? Builds{{label_of(*wish.pin), {*wish.pin}}} : Builds{};
    }
    Builds builds;
    for (const index::Location& location : locations_of(job, step)) {
        for (const index::File& file : job.context.client().page(location, name).files()) {
            const auto wheel = spec::WheelFilename::parse(file.filename);
            if (wheel && job.around.target.tags().rank(wheel->tags) && wish.specifier.contains(wheel->version)) {
                builds[label_of(wheel->version)].insert(wheel->version);
            }
        }
    }
    return builds;
}

/// The members beside torch that the set is likely to need.
std::vector<spec::PackageName> wanted_members(const Job& job) {
    std::vector<spec::PackageName> members;
    const gpu::TorchSet& set = job.catalogue.torch_set;
    for (const spec::PackageName& member : set.built_together) {
        const bool is_wanted = job.wishes.about(member).required || job.around.installed.find(member) ||
                               (has(set.expected, member) && !(job.current.torch && job.upgrades_torch()));
        if (is_wanted && member != torch_name() && !job.wishes.about(member).by_url) {
            members.push_back(member);
        }
    }
    return members;
}

bool is_current(const Job& job, const Backend& backend) {
    const Current& current = job.current;
    if (!current.torch || backend.label != label_of(current.torch->version())) {
        return false;
    }
    if (!backend.index || has(current.origins, *backend.index)) {
        return true;
    }
    // Where the origin is only a guess, another host of the same builds will do.
    const bool is_guess = current.memory.torch.empty() && !current.origins.empty();
    return is_guess && current.origins.front().entry->channel == backend.index->entry->channel &&
           gpu::same_family(current.origins.front().family, backend.index->family);
}

Backend make_backend(const Job& job, const gpu::Hardware& hardware, const std::optional<gpu::VendorIndex>& index,
                     std::optional<std::string> label, std::vector<spec::Version> listed) {
    Backend backend{
        .index = index, .label = std::move(label), .listed = std::move(listed), .targets = hardware.targets};
    if (!backend.listed.empty()) {
        backend.torch = backend.listed.front();
    }
    backend.is_current = is_current(job, backend);
    if (hardware.runtime == gpu::Runtime::Rocm && (!index || has(job.current.origins, *index))) {
        base::add_each_once(backend.targets, job.current.device_targets);
    }
    return backend;
}

void order_on_vendor_index(const Job& job, const Step& step, std::vector<Backend>& backends) {
    std::ranges::stable_sort(backends, [&](const Backend& left, const Backend& right) {
        return left.toolkit_of(job, *left.torch).is_newer_than(right.toolkit_of(job, *right.torch));
    });
    if (backends.size() > 1) {
        for (const spec::PackageName& member : wanted_members(job)) {
            const Builds builds = list_builds(job, step, member);
            const auto lacking =
                std::ranges::stable_partition(backends, [&](const Backend& it) { return builds.contains(*it.label); });
            for (Backend& complete : std::span(backends.begin(), lacking.begin())) {
                for (const Backend& other : lacking) {
                    complete.others_lack.emplace(*other.label, member);
                }
            }
        }
    }
}

void order_on_users_indexes(const Job& job, const Choice& choice, std::vector<Backend>& backends) {
    std::ranges::sort(backends, std::greater{}, &Backend::torch);
    if (choice.decider != Decider::Nothing) {
        std::ranges::stable_partition(backends, [&](const Backend& it) {
            return it.toolkit_of(job, *it.torch).runtime == choice.hardware.runtime;
        });
    }
}

} // namespace

gpu::Toolkit Backend::toolkit_of(const Job& job, const spec::Version& version) const {
    return backend::toolkit_of(job.catalogue, index ? &*index : nullptr, version, job.system);
}

gpu::Situation Backend::situation(const Job& job, const std::optional<spec::Version>& version) const {
    gpu::Situation situation{.torch = version ? version : torch, .system = job.system, .targets = targets};
    std::optional<gpu::VendorIndex> origin = index;
    if (situation.torch) {
        const gpu::Toolkit toolkit = toolkit_of(job, *situation.torch);
        situation.runtime = toolkit.runtime;
        situation.toolkit = toolkit.version;
        // A copy of a vendor's build has the same traits.
        const auto copies = indexes_with_build(job.catalogue, *situation.torch, "", job.system);
        if (!origin && !copies.empty()) {
            origin = copies.front();
        }
    }
    if (targets.empty() && index && !index->family.empty()) {
        for (const gpu::Architecture& architecture : job.catalogue.architectures) {
            if (gpu::same_family(architecture.family, index->family)) {
                situation.targets.push_back(architecture.name);
            }
        }
    }
    situation.index = origin ? origin->entry->name : "";
    return situation;
}

std::string Backend::name() const {
    return index ? index->name : "your indexes";
}

gpu::Situation installed_situation(const Job& job) {
    const Current& current = job.current;
    if (!current.torch) {
        return {.system = job.system};
    }
    return Backend{.index = current.origin(), .targets = current.memory.targets}.situation(job,
                                                                                           current.torch->version());
}

std::vector<Backend> backends_at(const Job& job, const Choice& choice, const Step& step) {
    if (step.stay) {
        const spec::Version& installed = job.current.torch->version();
        Backend backend = make_backend(job, choice.hardware, step.index, label_of(installed), {installed});
        backend.keeps_torch = true;
        return {backend};
    }
    for (const index::Location& location : locations_of(job, step)) {
        for (const spec::PackageName& member : step.index ? wanted_members(job) : std::vector<spec::PackageName>{}) {
            job.context.client().prefetch_page(location, member);
        }
    }
    std::vector<Backend> backends;
    for (const auto& [label, versions] : list_builds(job, step, torch_name())) {
        backends.push_back(make_backend(job, choice.hardware, step.index, label, {versions.begin(), versions.end()}));
    }
    if (step.index) {
        order_on_vendor_index(job, step, backends);
    } else {
        order_on_users_indexes(job, choice, backends);
    }
    if (!job.upgrades_torch()) {
        std::ranges::stable_partition(backends, &Backend::is_current);
    }
    if (backends.empty()) {
        backends.push_back(make_backend(job, choice.hardware, step.index, std::nullopt, {}));
    }
    return backends;
}

std::optional<base::Error> outage(const Job& job, const gpu::VendorIndex& index) {
    return job.context.client().page(location_of(index), torch_name()).error;
}

} // namespace rwheel::ops::backend
