#include "ops/change/installation.h"

#include "ops/change/pip_report.h"
#include "ops/change/solve.h"
#include "ops/records/other_environments.h"
#include "ops/records/requests.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Those of the torch set stand for a card, and are chosen anew with the backend.
Extras extras_to_guard(const LockedEnvironment& place, const spec::Target& target) {
    Extras extras = active_extras(place.installed, place.state, target);
    std::erase_if(
        extras, [&](const auto& it) { return it.second.empty() || place.context.catalogue().is_exclusive(it.first); });
    return extras;
}

/// An upgrade of a culprit must not get around its bound by an older release of the package that has it.
Demands floors_under_bounds(const std::vector<env::LearnedBound>& bounds, const Request& request) {
    const auto& lines = request.goal.requirements;
    Demands floors;
    for (const env::LearnedBound& bound : bounds) {
        const spec::PackageName& culprit = bound.requirement.name;
        const bool is_upgraded =
            request.goal.upgrade.contains(culprit) ||
            (request.goal.upgrade_requested && std::ranges::count(lines, culprit, &spec::UserRequirement::name) > 0);
        const auto is_limited = [&](const spec::UserRequirement& it) {
            return it.name == bound.of && !it.specifier.empty();
        };
        if (is_upgraded && !request.goal.exact && std::ranges::none_of(lines, is_limited)) {
            floors.push_back(
                {{.name = bound.of,
                  .specifier = *spec::SpecifierSet::parse(">=" + bound.version.without_local().to_string())},
                 Asker::Earlier,
                 "a repair",
                 {Rank::Earlier, false, true}});
        }
    }
    return floors;
}

} // namespace

bool is_foreign(const spec::Target& target, const spec::Target& own) {
    return target.platform().os != own.platform().os || target.platform().arch != own.platform().arch ||
           target.markers().python_version != own.markers().python_version;
}

Installation::Installation(LockedEnvironment& place, Request given)
    : place(place), request(std::move(given)),
      target(request.options.target_from(place.environment.interpreter.target)),
      verification(is_foreign(target, place.environment.interpreter.target) || !request.options.tags.abis.empty() ||
                           !request.options.tags.implementation.empty()
                       ? VerifyMode::Off
                       : place.options.verify),
      earlier(not_replaced(place.state.requested, request.goal)),
      extras(request.goal.exact ? Extras() : extras_to_guard(place, target)),
      sources(place.context, place.environment.interpreter, request) {
    place.context.client().look_in([root = place.environment.root(), &cache = place.context.cache()] {
        std::vector<base::Path> roots = known_environments(cache);
        std::ranges::move(neighbours_of(root), std::back_inserter(roots));
        return roots;
    });
}

EnvironmentState Installation::environment() const {
    Demands limits = limits_among(earlier);
    std::ranges::move(floors_under_bounds(state().bounds, request), std::back_inserter(limits));
    return {target, place.installed, state(), true, std::move(limits), extras};
}

Solution Installation::solve(const Context& context) {
    return ops::solve(context, request, environment(), sources);
}

const spec::CoreMetadata* Installation::metadata(const Solution& solution, const spec::PackageName& name) const {
    if (const resolver::ResolvedPackage* package = solution.resolution.find(name)) {
        return &package->metadata;
    }
    const env::Distribution* installed = place.installed.find(name);
    return installed != nullptr ? &installed->metadata : nullptr;
}

bool Installation::may_repair() const {
    return place.options.repair && request.goal.follows_dependencies() && !request.options.require_hashes;
}

Plan Installation::plan_for(const Solution& solution) const {
    Plan plan = Plan::to_reach(solution, place.installed, request.goal.exact);
    if (request.goal.mends) {
        plan.debris.clear();
        for (const env::Debris& debris : place.installed.debris) {
            plan.debris.push_back(&debris);
        }
    }
    return plan;
}

Changes Installation::changes_for(const Plan& plan, const Solution& solution) const {
    Changes changes = plan.changes();
    changes.repairs = kernel_cures;
    if (place.options.lists_kept) {
        changes.kept = kept_by(solution.resolution, place.installed);
    }
    if (place.options.wants_report) {
        changes.report = report_items(place.context, solution.resolution);
    }
    return changes;
}

} // namespace rwheel::ops
