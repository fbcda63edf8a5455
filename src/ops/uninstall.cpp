#include "ops/uninstall.h"

#include "base/format.h"
#include "ops/prepare.h"

#include <algorithm>

namespace rwheel::ops {

namespace {

void warn_of_dependents(const Plan& plan, const LockedEnvironment& place) {
    const auto is_leaving = [&](const env::Distribution* distribution) {
        return std::ranges::count(plan.removed, distribution) > 0;
    };
    const spec::MarkerEnvironment& markers = place.environment.interpreter.target.markers();
    for (const env::Distribution& dependent : place.installed.distributions) {
        for (const spec::Requirement& requirement : dependent.metadata.requirements) {
            if (!is_leaving(&dependent) && is_leaving(place.installed.find(requirement.name)) &&
                requirement.marker.evaluate(markers)) {
                place.context.reporter().warning(
                    fmt::format("{} {} still requires {}", dependent.name(), dependent.version(), requirement.name));
            }
        }
    }
}

} // namespace

Changes uninstall(const Context& context, const env::Environment& environment,
                  const std::vector<spec::PackageName>& names, const ChangeOptions& options) {
    LockedEnvironment place(context, environment, options);
    const Plan plan = Plan::to_remove({names.begin(), names.end()}, place.installed);
    Changes changes = plan.changes();
    for (const spec::PackageName& name : names) {
        if (std::ranges::count(changes.remove, name.to_string(), &env::Release::name) == 0) {
            context.reporter().warning(
                fmt::format("skipping {}, as it is {}", name,
                            place.installed.find(name) != nullptr ? "outside this environment" : "not installed"));
        } else if (place.state.holds.contains(name)) {
            throw base::not_found(fmt::format("{} is held", name),
                                  fmt::format("release it first with `rwheel unhold {}`", name));
        }
    }
    warn_of_dependents(plan, place);
    if (!plan.empty() && !options.dry_run) {
        commit(place, prepare_removal(place, plan), options.verify);
    }
    return changes;
}

} // namespace rwheel::ops
