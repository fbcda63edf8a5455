#include "ops/backend/policy.h"

#include "base/text/format.h"
#include "ops/backend/hoisting.h"
#include "ops/backend/names.h"
#include "ops/backend/substitutes.h"

namespace rwheel::ops::backend {
namespace {

/// ".dev20260907" for one of PyTorch's nightlies; empty for anything else.
std::string build_date(const spec::Version& version) {
    const std::string text = version.without_local().to_string();
    const std::size_t at = text.find(".dev20");
    return at == std::string::npos ? "" : text.substr(at);
}

/// All the vendors' versions, and then the user's: a vendor often lists only a few of a companion's.
resolver::Indexes vendors_first(const std::vector<gpu::VendorIndex>& vendors, const resolver::Indexes& users,
                                std::string reason) {
    resolver::Indexes indexes{.strategy = resolver::IndexStrategy::UnsafeFirstMatch, .reason = std::move(reason)};
    indexes.wheelhouses = users.wheelhouses;
    for (const gpu::VendorIndex& vendor : vendors) {
        indexes.locations.push_back(location_of(vendor));
    }
    base::add_each_once(indexes.locations, users.locations);
    return indexes;
}

} // namespace

std::vector<resolver::Indexes> ordinary_indexes(const Job& job, const spec::PackageName& name,
                                                std::vector<gpu::VendorIndex> vendors) {
    if (const auto own = job.request.own_indexes.find(name); own != job.request.own_indexes.end()) {
        return {{.locations = {own->second}, .reason = "[tool.uv.sources] names this index for it"}};
    }
    base::add_each_once(vendors, job.wishes.named);
    resolver::Indexes users = job.wishes.users;
    const auto& pin = job.wishes.about(name).pin;
    if (vendors.empty()) {
        return {users};
    }
    if (pin && gpu::Toolkit::of(*pin)) {
        return {vendors_first(vendors, users, "you pinned it to a vendor's build")};
    }
    // PyPI is only rwheel's own addition where `--index-url` names a vendor.
    const auto& index_url = job.request.wanted.index_url;
    users.optional = index_url && gpu::recognise_index(job.catalogue, *index_url);
    resolver::Indexes copies = vendors_first(vendors, {}, "your other indexes do not have it");
    copies.optional = !users.optional;
    return {users, copies};
}

bool is_steered(const gpu::Catalogue& catalogue, const spec::PackageName& name) {
    const auto steers = [&](const gpu::Rule& rule) {
        return rule.effect != gpu::Effect::Advise && gpu::matches(rule.package, name.to_string());
    };
    const auto replaces = [&](const gpu::Substitute& substitute) { return substitute.package == name; };
    return catalogue.is_exclusive(name) || catalogue.is_companion(name) || catalogue.is_paired(name) ||
           std::ranges::any_of(catalogue.rules, steers) || std::ranges::any_of(catalogue.substitutes, replaces);
}

BackendPolicy::BackendPolicy(const Job& job, const Choice& choice, const Backend& backend)
    : job_(job), choice_(choice), backend_(backend), situation_(backend.situation(job)) {}

std::vector<resolver::Indexes> BackendPolicy::indexes_for(const spec::PackageName& name,
                                                          const resolver::Indexes& users) const {
    if (!backend_.index) {
        return is_steered(job_.catalogue, name) ? std::vector{users} : ordinary_indexes(job_, name, {});
    }
    const gpu::VendorIndex& index = *backend_.index;
    const std::string reason = fmt::format("{} is the backend for {}", index.name, choice_.hardware);
    if (job_.catalogue.is_exclusive(name)) {
        return {vendors_first({index}, {}, reason)};
    }
    if (job_.catalogue.is_companion(name)) {
        return {vendors_first({index}, users, reason + ", and is asked first for torch's companions")};
    }
    return ordinary_indexes(job_, name, {index});
}

std::optional<std::string> BackendPolicy::objection(const spec::PackageName& name, const spec::Version& version,
                                                    const index::File* file) const {
    if (!file) {
        const bool is_stray = backend_.is_current && job_.catalogue.is_built_with_torch(name) && !job_.is_held(name) &&
                              !job_.current.shares_toolkit(job_.catalogue, version, job_.system);
        if (is_stray) {
            return "is built for another toolkit than torch";
        }
        return backend_.is_current || job_.is_held(name) ? std::nullopt : other_toolkit(name, version);
    }
    if (auto reason = other_toolkit(name, version)) {
        return reason;
    }
    if (auto reason = name == torch_name() ? cannot_serve(version) : std::nullopt) {
        return reason;
    }
    const auto fault = first_rule(gpu::Effect::Refuse, name, version);
    return fault && !job_.wishes.about(name).is_exact() ? std::optional("is ruled out: " + *fault) : std::nullopt;
}

std::optional<std::string> BackendPolicy::demotion(const spec::PackageName& name, const spec::Version& version) const {
    const auto fault = first_rule(gpu::Effect::Avoid, name, version);
    return fault ? std::optional("has a known fault: " + *fault) : std::nullopt;
}

bool BackendPolicy::welcomes_prereleases(const spec::PackageName& name) const {
    // AMD's stable sets include pre-releases, and torch's version decides which of them belong.
    return backend_.index && name != torch_name() && job_.catalogue.is_exclusive(name);
}

std::optional<std::string> BackendPolicy::amend(const spec::CoreMetadata& metadata, Dependencies& dependencies) const {
    hoist_urls(job_, metadata, dependencies);
    substitute_dependencies(job_.catalogue, situation_, dependencies);
    if (!job_.catalogue.is_exclusive(metadata.name)) {
        return std::nullopt;
    }
    narrow_devices(dependencies);
    keep_installed_extras(dependencies);
    if (metadata.name == torch_name()) {
        const bool is_installed = backend_.is_current && metadata.version == job_.current.torch->version();
        if (auto reason =
                is_installed && choice_.decider != Decider::GpuOption ? std::nullopt : cannot_serve(metadata.version)) {
            return reason;
        }
        add_pairings(metadata.version, dependencies);
    }
    if (!job_.catalogue.is_built_with_torch(metadata.name)) {
        return std::nullopt;
    }
    auto reason = add_build_date(metadata, dependencies);
    return reason ? reason : add_kernels(metadata, dependencies);
}

std::optional<std::string> BackendPolicy::cannot_serve(const spec::Version& torch) const {
    const gpu::Toolkit toolkit = backend_.toolkit_of(job_, torch);
    if (!choice_.only_toolkit.empty() && toolkit.label != choice_.only_toolkit) {
        return fmt::format("is built for {}, not {}", toolkit.label, choice_.only_toolkit);
    }
    // A vendor's index that the user has named is obeyed.
    if (!choice_.enforce || (backend_.index && choice_.decider != Decider::GpuOption)) {
        return std::nullopt;
    }
    const auto rejection = gpu::check_toolkit(job_.catalogue, toolkit, choice_.hardware, job_.system);
    return rejection ? std::optional(gpu::describe(*rejection)) : std::nullopt;
}

std::optional<std::string> BackendPolicy::other_toolkit(const spec::PackageName& name,
                                                        const spec::Version& version) const {
    const bool in_set = job_.catalogue.is_built_with_torch(name);
    const std::string label = label_of(version);
    if (!backend_.label || label == *backend_.label || !(in_set || job_.catalogue.is_companion(name))) {
        return std::nullopt;
    }
    if (const auto lack = backend_.others_lack.find(label);
        name == torch_name() && lack != backend_.others_lack.end()) {
        return fmt::format("is built for {}, which has no {}", label, lack->second);
    }
    if (!label.empty()) {
        // Others build companions against a toolkit's runtime, and label them in their own way.
        const bool is_foreign = !in_set && (!backend_.index || job_.wishes.about(name).is_exact());
        return is_foreign ? std::nullopt
                          : std::optional(fmt::format("is built for {}, not {}", label,
                                                      backend_.label->empty() ? "PyPI's torch" : *backend_.label));
    }
    // A vendor's own files belong together, with a label or without.
    const bool fits = name != torch_name() && backend_.is_current &&
                      job_.current.shares_toolkit(job_.catalogue, version, job_.system);
    if (!in_set || fits || (backend_.index && name != torch_name())) {
        return std::nullopt;
    }
    return fmt::format("is not built for {}", *backend_.label);
}

std::optional<std::string> BackendPolicy::first_rule(gpu::Effect effect, const spec::PackageName& name,
                                                     const spec::Version& version) const {
    const gpu::Situation situation = name == torch_name() ? backend_.situation(job_, version) : situation_;
    for (const gpu::Rule* rule : job_.catalogue.rules_for(name, version, situation)) {
        if (rule->effect == effect) {
            return rule->reason;
        }
    }
    return std::nullopt;
}

void BackendPolicy::add_pairings(const spec::Version& torch, Dependencies& dependencies) const {
    const gpu::Situation situation = backend_.situation(job_, torch);
    const bool torch_is_fixed = job_.wishes.about(torch_name()).is_exact() || job_.is_held(torch_name());
    for (const gpu::Pairing& pairing : job_.catalogue.pairings) {
        if (!pairing.when.holds(situation)) {
            continue;
        }
        for (const spec::Requirement& partner : pairing.with) {
            // A user who has fixed both sides gets what is written, and a warning.
            const Wish& wish = job_.wishes.about(partner.name);
            const bool is_fixed = wish.is_exact() || job_.is_held(partner.name);
            const bool is_loose = !job_.catalogue.is_exclusive(partner.name) && !wish.specifier.empty();
            if (!(torch_is_fixed && is_fixed) && !(is_loose && (torch_is_fixed || backend_.is_current))) {
                dependencies.push_back({partner, pairing.reason, true});
            }
        }
        for (const spec::PackageName& addition : pairing.adds) {
            dependencies.push_back({{.name = addition, .specifier = spec::SpecifierSet::pin(torch)}, pairing.reason});
        }
    }
}

std::optional<std::string> BackendPolicy::add_kernels(const spec::CoreMetadata& metadata,
                                                      Dependencies& dependencies) const {
    if (std::ranges::none_of(metadata.extras, is_device_extra)) {
        // Only a device extra can vouch for a target that the catalogue has never heard of.
        const bool must_vouch = metadata.name == torch_name() && choice_.decider == Decider::GpuOption &&
                                choice_.hardware.runtime == gpu::Runtime::Rocm;
        for (const std::string& target : choice_.hardware.targets) {
            if (must_vouch && !job_.catalogue.architecture(target)) {
                return "is not known to have kernels for " + target;
            }
        }
        return std::nullopt;
    }
    for (const std::string& target : backend_.targets) {
        if (gpu::runtime_of_target(job_.catalogue, target) != situation_.runtime) {
            continue;
        }
        if (has(metadata.extras, device_extra(target))) {
            dependencies.push_back({{.name = metadata.name, .extras = {device_extra(target)}},
                                    fmt::format("without it {} has no kernels for {}", metadata.name, target)});
        } else if (choice_.decider == Decider::GpuOption && has(choice_.hardware.targets, target)) {
            return "has no kernels for " + target;
        }
    }
    return std::nullopt;
}

std::optional<std::string> BackendPolicy::add_build_date(const spec::CoreMetadata& metadata,
                                                         Dependencies& dependencies) const {
    const std::string date = build_date(metadata.version);
    const auto pins_torch = [](const spec::Requirement& it) {
        return it.name == torch_name() && it.specifier.pinned_version();
    };
    if (date.empty() || metadata.name == torch_name() || std::ranges::any_of(metadata.requirements, pins_torch)) {
        return std::nullopt;
    }
    const auto twin = std::ranges::find(backend_.listed, date, build_date);
    if (twin == backend_.listed.end()) {
        return "has no torch of the same night";
    }
    dependencies.push_back(
        {{.name = torch_name(), .specifier = spec::SpecifierSet::pin(*twin)}, "they were built on the same night"});
    return std::nullopt;
}

void BackendPolicy::narrow_devices(Dependencies& dependencies) const {
    if (backend_.targets.empty() || choice_.hardware.runtime != gpu::Runtime::Rocm) {
        return;
    }
    for (resolver::Dependency& dependency : dependencies) {
        auto& extras = dependency.requirement.extras;
        if (std::erase(extras, device_extra("all")) == 0) {
            continue;
        }
        for (const std::string& target : backend_.targets) {
            add_once(extras, device_extra(target));
        }
        std::ranges::sort(extras);
        dependency.reason = fmt::format("`device-all` is narrowed to {}", base::join(backend_.targets, ", "));
    }
}

void BackendPolicy::keep_installed_extras(Dependencies& dependencies) const {
    if (job_.request.exact) {
        return;
    }
    for (const resolver::Dependency& dependency : Dependencies(dependencies)) {
        spec::Requirement requirement = dependency.requirement;
        const auto extras = requirement.marker.extras_named();
        const bool is_option = !extras.empty() && !extras.front().to_string().starts_with("device");
        if (is_option && job_.catalogue.is_exclusive(requirement.name) &&
            job_.around.installed.find(requirement.name)) {
            requirement.marker = {};
            dependencies.push_back({std::move(requirement), "it is installed, and must have the same version"});
        }
    }
}

} // namespace rwheel::ops::backend
