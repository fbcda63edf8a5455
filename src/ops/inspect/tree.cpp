#include "ops/inspect/tree.h"

#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "ops/branches.h"
#include "ops/inspect/graph.h"

namespace rwheel::ops {
namespace {

using Edges = std::map<spec::PackageName, std::vector<Need>>;

struct Walk {
    const env::Installed& installed;
    const Edges& edges;
    const TreeOptions& options;
    /// Packages whose branches must not be shown again.
    std::set<spec::PackageName> shown;

    TreeNode node(const spec::PackageName& name, std::uint64_t level) {
        base::throw_if_interrupted();
        const env::Distribution* found = installed.find(name);
        TreeNode result{name.to_string(), found != nullptr ? found->version().to_string() : ""};
        if (found == nullptr || level >= options.depth || edges.at(name).empty()) {
            return result;
        }
        // A root is always shown in full, though it may have appeared below an earlier one.
        result.repeated = !shown.insert(name).second && level > 0;
        if (result.repeated) {
            return result;
        }
        for (const Need& need : edges.at(name)) {
            if (!options.pruned.contains(need.name)) {
                result.children.push_back(node(need.name, level + 1));
                result.children.back().limit = limit(name, need);
            }
        }
        if (options.repeat) {
            shown.erase(name);
        }
        return result;
    }

    [[nodiscard]] std::string limit(const spec::PackageName& parent, const Need& need) const {
        const std::string_view specifier = need.specifier.empty() ? "*" : std::string_view(need.specifier);
        return !options.specifiers ? ""
               : options.inverted  ? fmt::format("requires: {} {}", parent, specifier)
                                   : fmt::format("required: {}", specifier);
    }
};

void mark_reachable(const spec::PackageName& name, const Edges& edges, std::set<spec::PackageName>& reached) {
    if (const auto found = edges.find(name); reached.insert(name).second && found != edges.end()) {
        for (const Need& need : found->second) {
            mark_reachable(need.name, edges, reached);
        }
    }
}

/// The packages that nothing leads to, and one of each cycle that they do not reach: if possible, one that the user
/// asked for.
std::set<spec::PackageName> natural_roots(const env::Installed& installed, const Edges& down, const Edges& up) {
    std::set<spec::PackageName> roots;
    std::set<spec::PackageName> reached;
    enum class Pass { Unneeded, Requested, Any };
    for (const Pass pass : {Pass::Unneeded, Pass::Requested, Pass::Any}) {
        for (const env::Distribution& distribution : installed.distributions) {
            const spec::PackageName& name = distribution.name();
            if (!reached.contains(name) && (up.at(name).empty() || pass == Pass::Any ||
                                            (pass == Pass::Requested && distribution.is_requested()))) {
                roots.insert(name);
                mark_reachable(name, down, reached);
            }
        }
    }
    return roots;
}

std::string node_label(const TreeNode& node) {
    return fmt::format("{} {}{}", node.name, node.version.empty() ? "(not installed)" : "v" + node.version,
                       node.limit.empty() ? "" : fmt::format(" [{}]", node.limit));
}

base::Json node_json(const TreeNode& node) {
    base::Json json = base::Json::Object{{"name", node.name},
                                         {"version", base::Json::text_or_null(node.version)},
                                         {"repeated", node.repeated},
                                         {"children", base::Json::array_of(node.children, node_json)}};
    if (!node.limit.empty()) {
        json.set("limit", node.limit);
    }
    return json;
}

} // namespace

std::string DependencyTree::to_string() const {
    std::string text;
    for (const TreeNode& root : roots) {
        text += node_label(root) + "\n";
        draw_branches(text, root.children, &TreeNode::children, node_label);
    }
    return base::contains(text, " (*)\n") ? text + "(*) shown above\n" : text;
}

base::Json DependencyTree::to_json() const {
    return base::Json::Object{{"tree", base::Json::array_of(roots, node_json)}};
}

DependencyTree dependency_tree(const env::Installed& installed, const spec::Target& target,
                               const TreeOptions& options) {
    InstalledGraph graph = InstalledGraph::of(installed, target);
    graph.adopt_extras(installed, target);
    const Edges& down = options.inverted ? graph.dependents : graph.dependencies;
    const Edges& up = options.inverted ? graph.dependencies : graph.dependents;
    Walk walk{installed, down, options};
    DependencyTree tree;
    for (const spec::PackageName& name : options.roots.empty() ? natural_roots(installed, down, up) : options.roots) {
        if (installed.find(name) == nullptr) {
            throw base::not_found(fmt::format("`{}` is not installed", name));
        }
        if (!options.pruned.contains(name)) {
            tree.roots.push_back(walk.node(name, 0));
        }
    }
    return tree;
}

} // namespace rwheel::ops
