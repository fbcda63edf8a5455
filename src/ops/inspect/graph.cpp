#include "ops/inspect/graph.h"

namespace rwheel::ops {

InstalledGraph InstalledGraph::of(const env::Installed& installed, const spec::Target& target) {
    InstalledGraph graph;
    for (const env::Distribution& distribution : installed.distributions) {
        std::map<spec::PackageName, std::string> specifiers;
        for (const spec::Requirement& requirement : distribution.metadata.requirements) {
            if (requirement.name != distribution.name() && requirement.marker.evaluate(target.markers())) {
                std::string& text = specifiers[requirement.name];
                text += (text.empty() || requirement.specifier.empty() ? "" : ",") + requirement.specifier.to_string();
            }
        }
        graph.dependents.try_emplace(distribution.name());
        std::vector<Need>& needs = graph.dependencies[distribution.name()];
        for (const auto& [name, specifier] : specifiers) {
            needs.push_back({name, specifier});
            graph.dependents[name].push_back({distribution.name(), specifier});
        }
    }
    return graph;
}

} // namespace rwheel::ops
