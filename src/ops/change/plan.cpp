#include "ops/change/plan.h"

#include "base/text/format.h"
#include "base/text/secrets.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

bool is_in_place(const Placeholder& placeholder, const env::Installed& installed) {
    const env::Distribution* present = installed.find(placeholder.name);
    return present != nullptr && present->satisfied_by == placeholder.variant &&
           present->version() == placeholder.version;
}

void require_removable(const env::Distribution& distribution) {
    if (!distribution.is_removable()) {
        const std::string installer = distribution.installer();
        throw base::bad_input(fmt::format("cannot remove {} {}: it has no list of its files", distribution.name(),
                                          distribution.version()),
                              fmt::format("remove it with {}, or work in a venv",
                                          installer.empty() ? "the tool that installed it" : installer));
    }
}

/// `staying` names the variants that leave only to be replaced.
void add_removals(Plan& plan, const env::Names& names, const env::Names& staying, const env::Installed& installed) {
    for (const env::Distribution& distribution : installed.distributions) {
        const auto& variant = distribution.satisfied_by;
        const bool is_orphan = variant && names.contains(*variant) && !staying.contains(*variant);
        if (!distribution.inherited && (is_orphan || names.contains(distribution.name()))) {
            require_removable(distribution);
            plan.removed.push_back(&distribution);
        }
    }
    for (const env::Distribution& distribution : installed.hidden) {
        if (names.contains(distribution.name()) && distribution.is_removable()) {
            plan.removed.push_back(&distribution);
        }
    }
    for (const env::Debris& debris : installed.debris) {
        if (debris.name && names.contains(*debris.name)) {
            plan.debris.push_back(&debris);
        }
    }
}

env::Names surplus(const Solution& solution, const env::Installed& installed) {
    env::Names names;
    const auto consider = [&](const spec::PackageName& name) {
        if (solution.resolution.find(name) == nullptr &&
            std::ranges::count(solution.placeholders, name, &Placeholder::name) == 0) {
            names.insert(name);
        }
    };
    for (const env::Distribution& distribution : installed.distributions) {
        // A launcher that syncs still calls `python -m pip` afterwards.
        if (!distribution.name().is("pip") && !distribution.name().is("rwheel")) {
            consider(distribution.name());
        }
    }
    for (const env::Debris& debris : installed.debris) {
        if (debris.name) {
            consider(*debris.name);
        }
    }
    return names;
}

} // namespace

Plan Plan::to_reach(const Solution& solution, const env::Installed& installed, bool exact) {
    Plan plan;
    env::Names arriving;
    for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
        if (package.artifact) {
            plan.packages.push_back(&package);
            arriving.insert(package.name());
        }
    }
    for (const Placeholder& placeholder : solution.placeholders) {
        if (!is_in_place(placeholder, installed)) {
            plan.placeholders.push_back(placeholder);
            arriving.insert(placeholder.name);
        }
    }
    env::Names leaving = exact ? surplus(solution, installed) : env::Names{};
    leaving.insert(arriving.begin(), arriving.end());
    leaving.insert(solution.remove.begin(), solution.remove.end());
    add_removals(plan, leaving, arriving, installed);
    return plan;
}

Plan Plan::to_remove(const env::Names& names, const env::Installed& installed) {
    Plan plan;
    add_removals(plan, names, {}, installed);
    return plan;
}

bool Plan::empty() const noexcept {
    return packages.empty() && placeholders.empty() && removed.empty() && debris.empty();
}

Changes Plan::changes() const {
    Changes changes;
    for (const resolver::ResolvedPackage* package : packages) {
        const resolver::Artifact& artifact = *package->artifact;
        changes.install.push_back({.release = {package->name().to_string(), package->version().to_string()},
                                   .url = base::redacted(artifact.url())});
        changes.spellings.emplace(package->name().to_string(), package->metadata.headers.first("Name"));
    }
    for (const Placeholder& placeholder : placeholders) {
        changes.install.push_back(
            {{placeholder.name.to_string(), placeholder.version.to_string()}, "", placeholder.variant.to_string()});
    }
    for (const env::Distribution* distribution : removed) {
        changes.remove.push_back({distribution->name().to_string(), distribution->version().to_string()});
        changes.spellings.emplace(distribution->name().to_string(), distribution->metadata.headers.first("Name"));
    }
    for (const env::Debris* each : debris) {
        if (each->name && each->version) {
            changes.remove.push_back({each->name->to_string(), each->version->to_string()});
        }
    }
    std::ranges::stable_sort(changes.install, {},
                             [](const Addition& each) -> const std::string& { return each.release.name; });
    std::ranges::stable_sort(changes.remove, {}, &env::Release::name);
    return changes;
}

std::vector<base::Path> Plan::removed_folders() const {
    std::vector<base::Path> folders;
    std::ranges::transform(removed, std::back_inserter(folders), &env::Distribution::folder);
    std::ranges::transform(debris, std::back_inserter(folders), &env::Debris::path);
    return folders;
}

} // namespace rwheel::ops
