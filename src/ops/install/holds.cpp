#include "ops/install/holds.h"

#include "base/text/format.h"
#include "ops/change/locked_environment.h"

namespace rwheel::ops {
namespace {

std::set<spec::PackageName> installed_torch_set(const LockedEnvironment& place) {
    std::set<spec::PackageName> names;
    for (const env::Distribution& distribution : place.installed.distributions) {
        if (place.context.catalogue().is_exclusive(distribution.name())) {
            names.insert(distribution.name());
        }
    }
    if (names.empty()) {
        throw base::not_found("there is no torch in this environment to hold", "name the packages to hold");
    }
    return names;
}

} // namespace

std::set<spec::PackageName> hold(const Context& context, const env::Environment& environment,
                                 const std::vector<spec::PackageName>& names) {
    const ChangeOptions options{.break_system_packages = true};
    LockedEnvironment place(context, environment, options);
    for (const spec::PackageName& name : names) {
        if (place.installed.find(name) == nullptr) {
            throw base::not_found(fmt::format("cannot hold {}, as it is not installed", name), "install it first");
        }
        place.state.holds.insert(name);
    }
    if (names.empty()) {
        place.state.holds.merge(installed_torch_set(place));
    }
    place.state.save(environment);
    return place.state.holds;
}

std::set<spec::PackageName> unhold(const Context& context, const env::Environment& environment,
                                   const std::vector<spec::PackageName>& names) {
    env::EnvironmentLock lock(environment, context.reporter());
    env::State state = lock.take_state();
    for (const spec::PackageName& name : names) {
        if (state.holds.erase(name) == 0) {
            context.reporter().warning(fmt::format("{} is not held", name));
        }
    }
    if (names.empty()) {
        state.holds.clear();
    }
    state.save(environment);
    return state.holds;
}

void require_not_held(const spec::PackageName& name, const env::State& state, std::string_view command) {
    if (state.holds.contains(name)) {
        throw base::not_found(fmt::format("cannot undo {}: {} is held", command, name),
                              fmt::format("release it first with `rwheel unhold {}`", name));
    }
}

} // namespace rwheel::ops
