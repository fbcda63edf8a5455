#include "ops/inspect/graph.h"

#include <algorithm>
#include <set>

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

void InstalledGraph::adopt_extras(const env::Installed& installed, const spec::Target& target) {
    std::set<spec::PackageName> orphans;
    for (const env::Distribution& distribution : installed.distributions) {
        if (dependents.at(distribution.name()).empty() && !distribution.is_requested()) {
            orphans.insert(distribution.name());
        }
    }
    for (const env::Distribution& distribution : installed.distributions) {
        std::vector<Need>& needs = dependencies.at(distribution.name());
        for (const spec::Requirement& it : distribution.metadata.requirements) {
            if (orphans.contains(it.name) && it.name != distribution.name() &&
                it.marker.applies(target.markers(), it.marker.extras_named()) &&
                std::ranges::find(needs, it.name, &Need::name) == needs.end()) {
                needs.push_back({it.name, it.specifier.to_string()});
                dependents.at(it.name).push_back({distribution.name(), it.specifier.to_string()});
            }
        }
        std::ranges::sort(needs, {}, &Need::name);
    }
}

} // namespace rwheel::ops
