#include "ops/backend/substitutes.h"

#include "base/text/format.h"
#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

std::vector<resolver::Dependency> replacements(const gpu::Substitute& substitute, const spec::SpecifierSet& specifier,
                                               const spec::Marker& marker) {
    const std::string reason = fmt::format("it stands in for {}: {}", substitute.package, substitute.reason);
    if (!substitute.comes_with_torch) {
        return {{{.name = substitute.by.front(), .specifier = loosened(specifier), .marker = marker}, reason}};
    }
    std::vector<resolver::Dependency> found{
        {{.name = torch_name(), .marker = marker}, fmt::format("it brings its own {}", substitute.package)}};
    for (const spec::PackageName& name : substitute.by) {
        found.push_back({{.name = name, .specifier = loosened(specifier), .marker = marker}, reason, true});
    }
    return found;
}

} // namespace

const gpu::Substitute* substitute_for(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                                      const spec::PackageName& name) {
    const auto found = std::ranges::find_if(catalogue.substitutes, [&](const gpu::Substitute& substitute) {
        return substitute.package == name && substitute.when.holds(situation);
    });
    return found == catalogue.substitutes.end() ? nullptr : &*found;
}

void substitute_dependencies(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                             std::vector<resolver::Dependency>& dependencies) {
    for (resolver::Dependency& dependency : std::exchange(dependencies, {})) {
        const spec::Requirement& asked = dependency.requirement;
        if (const auto* substitute = asked.url.empty() ? substitute_for(catalogue, situation, asked.name) : nullptr) {
            std::ranges::move(replacements(*substitute, asked.specifier, asked.marker),
                              std::back_inserter(dependencies));
        } else {
            dependencies.push_back(std::move(dependency));
        }
    }
}

void substitute_demands(const gpu::Catalogue& catalogue, const gpu::Situation& situation, resolver::Problem& problem) {
    for (resolver::Demand& demand : std::exchange(problem.requirements, {})) {
        const spec::UserRequirement& asked = demand.requirement;
        const auto* substitute = asked.source ? nullptr : substitute_for(catalogue, situation, *asked.name);
        if (!substitute) {
            problem.requirements.push_back(std::move(demand));
            continue;
        }
        for (const resolver::Dependency& replacement : replacements(*substitute, asked.specifier, asked.marker)) {
            spec::UserRequirement line = *spec::UserRequirement::from(replacement.requirement);
            line.origin = asked.origin;
            if (problem.upgrade_requested && !substitute->comes_with_torch) {
                problem.upgrade.names.insert(replacement.requirement.name);
            }
            (replacement.constraint_only ? problem.constraints : problem.requirements)
                .push_back({std::move(line), replacement.reason});
        }
    }
}

spec::SpecifierSet loosened(const spec::SpecifierSet& specifier) {
    const auto pin = specifier.pinned_version();
    return pin ? *spec::SpecifierSet::parse(fmt::format("=={}.{}.*", pin->release_at(0), pin->release_at(1)))
               : specifier;
}

} // namespace rwheel::ops::backend
