#include "backend/bounds.h"

#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::backend {

std::vector<resolver::Bound> known_bounds(const gpu::Catalogue& catalogue, const env::State& state) {
    std::vector<resolver::Bound> bounds;
    bounds.reserve(state.bounds.size() + catalogue.bounds.size());
    for (const env::LearnedBound& it : state.bounds) {
        bounds.push_back({it.of, spec::SpecifierSet::pin(it.version), it.requirement, it.adds, it.reason});
    }
    for (const gpu::KnownBound& it : catalogue.bounds) {
        bounds.push_back({it.package, it.versions, it.with, false, it.reason});
    }
    return bounds;
}

bool lift_bounds(const std::vector<resolver::Bound>& bounds, const std::vector<resolver::Edge>& edges,
                 std::vector<resolver::Bound>& lifted) {
    const std::size_t before = lifted.size();
    for (const resolver::Edge& edge : edges) {
        for (const resolver::Bound& bound : bounds) {
            if (edge.dependency.may_yield && edge.from == bound.of &&
                edge.dependency.requirement.name == bound.requirement.name) {
                base::add_once(lifted, bound);
            }
        }
    }
    return lifted.size() > before;
}

void tell_bounds(const std::vector<resolver::Bound>& lifted, const env::Installed& installed, Solution& solution) {
    const resolver::Resolution& resolution = solution.resolution;
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        for (const resolver::Edge& edge : package.edges) {
            if (edge.dependency.may_yield && edge.from && package.artifact &&
                std::ranges::count(package.passed_over, edge.to_string(), &resolver::PassedOver::reason) > 0) {
                solution.messages.push_back({fmt::format("{} is {}, as {}", package.name(), package.version(), edge)});
            }
        }
    }
    for (const resolver::Bound& bound : lifted) {
        const resolver::ResolvedPackage* needy = resolution.find(bound.of);
        const resolver::ResolvedPackage* other = resolution.find(bound.requirement.name);
        const env::Distribution* earlier = installed.find(bound.of);
        const spec::CoreMetadata* release = needy ? &needy->metadata : earlier ? &earlier->metadata : nullptr;
        if (release && other && (other->artifact || (needy && needy->artifact)) && bound.holds_for(*release) &&
            !bound.requirement.specifier.contains(other->version())) {
            solution.messages.push_back({fmt::format("{} {} {}, but the rest needs {} {}", release->name,
                                                     release->version, bound.reason, other->name(), other->version()),
                                         true});
        }
    }
}

} // namespace rwheel::backend
