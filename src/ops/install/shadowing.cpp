#include "ops/install/shadowing.h"

#include "base/text/format.h"
#include "ops/install/uninstall.h"

namespace rwheel::ops {
namespace {

bool gives_way(const env::Distribution& copy, const env::Environment& environment) {
    return environment.kind == env::Environment::Kind::System && is_in_user_site(copy, environment.interpreter);
}

} // namespace

void check_shadowing(const Plan& plan, const LockedEnvironment& place) {
    const env::Environment& environment = place.environment;
    for (const resolver::ResolvedPackage* package : plan.packages) {
        const env::Distribution* copy = place.installed.find(package->name());
        if (copy == nullptr || !copy->comes_first || gives_way(*copy, environment)) {
            continue;
        }
        const std::string problem =
            fmt::format("Python finds {} {} in {} first, which would hide the new {}", copy->name(), copy->version(),
                        base::to_text(copy->site()), package->version());
        if (environment.kind == env::Environment::Kind::User &&
            copy->site() == environment.interpreter.scheme.purelib) {
            throw base::bad_input(problem, "leave out --user, to replace that one");
        }
        place.context.reporter().warning(problem + "; it is outside this environment, so it stays");
    }
}

void remove_shadowing_copies(const LockedEnvironment& place, Changes& changes) {
    std::vector<spec::PackageName> names;
    for (const Addition& addition : changes.install) {
        const env::Distribution* copy = place.installed.find(*spec::PackageName::parse(addition.release.name));
        if (copy != nullptr && copy->comes_first && gives_way(*copy, place.environment)) {
            names.push_back(copy->name());
        }
    }
    if (names.empty()) {
        return;
    }
    place.context.reporter().note(
        fmt::format("the user's own {} would hide what is installed, and must go; `rwheel undo --user` takes that back",
                    base::join(names, ", ")));
    ChangeOptions options = place.options;
    options.verify = VerifyMode::Off;
    changes.add_removals(
        uninstall(place.context, env::Environment::user(place.environment.interpreter), names, options));
}

} // namespace rwheel::ops
