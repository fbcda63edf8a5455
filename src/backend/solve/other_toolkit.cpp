#include "backend/solve/other_toolkit.h"

#include "base/text/format.h"
#include "gpu/ranking.h"

#include <algorithm>

namespace rwheel::backend {

std::optional<Goal> with_other_toolkit(const catalogue::Catalogue& catalogue, Goal goal, const Solution& solution,
                                       const env::Installed& installed) {
    if (solution.new_torch() == nullptr || (installed.find(torch_name()) != nullptr && !solution.backend_changed)) {
        return std::nullopt;
    }
    const std::size_t known = goal.shunned_torch.size();
    const auto consider = [&](const spec::CoreMetadata& release) {
        for (const catalogue::Rule* rule : catalogue.rules_for(release.name, release.version, solution.situation)) {
            if (rule->effect == catalogue::Effect::MoveTorch) {
                goal.shunned_torch.push_back(
                    {rule->when, fmt::format("does not suit {} {}: {}", release.name, release.version, rule->reason)});
                // Or else the solver might move the package to suit a torch that it likes better.
                goal.preferences.emplace(release.name, release.version);
            }
        }
    };
    std::ranges::for_each(solution.resolution.packages, consider, &resolver::ResolvedPackage::metadata);
    for (const env::Distribution& it : installed.distributions) {
        if (solution.resolution.find(it.name()) == nullptr && !goal.exact) {
            consider(it.metadata);
        }
    }
    return goal.shunned_torch.size() > known ? std::optional(std::move(goal)) : std::nullopt;
}

bool is_as_good(const catalogue::Catalogue& catalogue, const Solution& other, const Solution& first) {
    const catalogue::Situation& build = other.situation;
    const auto is_held_back = [&](const resolver::ResolvedPackage& it) {
        const resolver::ResolvedPackage* now = other.resolution.find(it.name());
        return it.requested && !catalogue.is_exclusive(it.name()) && !catalogue.is_companion(it.name()) &&
               !catalogue.is_paired(it.name()) && catalogue.group_of(it.name()) == nullptr &&
               (now == nullptr || now->version().without_local() < it.version().without_local());
    };
    return build.torch && build.runtime == first.situation.runtime &&
           other.resolution.concessions.size() <= first.resolution.concessions.size() &&
           std::ranges::none_of(first.resolution.packages, is_held_back) &&
           !gpu::check_toolkit(catalogue, catalogue.toolkit_of(*build.torch, *build.system),
                               {build.runtime, first.situation.targets}, *build.system, build.torch);
}

void tell_other_toolkit(const Goal& goal, const Solution& first, Solution& other) {
    const resolver::ResolvedPackage& torch = *other.resolution.find(torch_name());
    if (!torch.requested || torch.passed_over.empty()) {
        other.messages.push_back({fmt::format("chose torch {} and not {}: it {}", torch.version(),
                                              first.new_torch()->version(), goal.shunned_torch.back().reason)});
    }
}

} // namespace rwheel::backend
