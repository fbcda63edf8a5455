#include "ops/install/torch_at_hand.h"

#include "base/text/format.h"
#include "gpu/ranking.h"

#include <algorithm>

namespace rwheel::ops {

void tell_torch_at_hand(const Installation& installation, const Solution& solution) {
    const resolver::ResolvedPackage* torch = solution.new_torch();
    const auto size = solution.sizes.find(env::torch_name());
    if (torch == nullptr || torch->artifact->direct || size == solution.sizes.end() || size->second.is_at_hand ||
        size->second.has_copy || installation.place.installed.find(torch->name()) != nullptr) {
        return;
    }
    const Context& context = installation.place.context;
    const catalogue::Situation& chosen = solution.situation;
    const spec::Os system = installation.target.platform().os;
    const auto would_serve = [&](const index::Copy& it) {
        // The rest of the set follows torch.
        const auto allows = [&](const resolver::Edge& edge) {
            return (edge.from && context.catalogue().is_exclusive(*edge.from)) || edge.specifier().contains(it.version);
        };
        const catalogue::Toolkit toolkit = context.catalogue().toolkit_of(it.version, system);
        catalogue::Situation other = chosen;
        other.torch = it.version;
        other.toolkit = toolkit.version;
        const auto is_worse_off = [&](const resolver::ResolvedPackage& package) {
            return std::ranges::count(context.catalogue().rules_for(package.name(), package.version(), other),
                                      catalogue::Effect::MoveTorch, &catalogue::Rule::effect) > 0;
        };
        // The same version without a label is another index's build.
        return it.version != torch->version() && it.version.local().empty() == torch->version().local().empty() &&
               !it.version.is_prerelease() && toolkit.runtime == chosen.runtime &&
               installation.target.tags().rank(it.tags()) && std::ranges::all_of(torch->edges, allows) &&
               std::ranges::none_of(solution.resolution.packages, is_worse_off) &&
               std::ranges::count(context.catalogue().rules_for(torch->name(), it.version, other),
                                  catalogue::Effect::Refuse, &catalogue::Rule::effect) == 0 &&
               !gpu::check_toolkit(
                   context.catalogue(), toolkit,
                   gpu::hardware_of(context.catalogue(), chosen.targets, context.machine_at_a_glance().nvidia_driver),
                   system, it.version);
    };
    std::vector<index::Copy> copies = context.client().copies_of(torch->name());
    std::erase_if(copies, std::not_fn(would_serve));
    if (!copies.empty()) {
        const index::Copy& best = *std::ranges::max_element(copies, {}, &index::Copy::version);
        context.reporter().note(
            fmt::format("torch {0} is already in {1}; to reuse that in place of {2}, add `torch=={0}`", best.version,
                        best.place, torch->version()));
    }
}

} // namespace rwheel::ops
