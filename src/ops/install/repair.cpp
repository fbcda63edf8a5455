#include "ops/install/repair.h"

#include "base/text/format.h"
#include "env/verify/check_plan.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

bool is_pinned(const resolver::ResolvedPackage& package) {
    return package.artifact->direct || std::ranges::any_of(package.edges, [](const resolver::Edge& edge) {
               return !edge.from && edge.dependency.requirement.specifier.pinned_version();
           });
}

void hold_torch(const Solution& solution, EnvironmentState& environment) {
    const spec::PackageName& name = env::torch_name();
    const resolver::ResolvedPackage* chosen = solution.resolution.find(name);
    const env::Distribution* installed = environment.installed.find(name);
    if (chosen != nullptr || installed != nullptr) {
        const spec::Version& version = chosen != nullptr ? chosen->version() : installed->version();
        environment.constraints = {{{.name = name, .specifier = spec::SpecifierSet::pin(version)},
                                    "trying other versions of a package never changes torch"}};
    }
}

} // namespace

resolver::Exclusion exclusion_for(const spec::PackageName& name, const spec::Version& version, std::string_view error) {
    return {name, version, fmt::format("does not import here ({})", error)};
}

const resolver::Exclusion* learn_from(const RolledBack& failure, const Solution& solution,
                                      EnvironmentState& environment) {
    const env::Finding& cause = failure.cause();
    const resolver::ResolvedPackage* culprit = solution.resolution.find(cause.origin);
    if (cause.diagnosis.kind != env::Diagnosis::Kind::Abi || cause.origin == env::torch_name() || culprit == nullptr ||
        !culprit->artifact || is_pinned(*culprit)) {
        return nullptr;
    }
    hold_torch(solution, environment);
    environment.exclusions.push_back(exclusion_for(culprit->name(), culprit->version(), cause.diagnosis.error));
    return &environment.exclusions.back();
}

} // namespace rwheel::ops
