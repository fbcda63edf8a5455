#pragma once

#include "base/text/json.h"
#include "env/packages/installed.h"

#include <cstdint>
#include <set>

namespace rwheel::ops {

struct TreeOptions {
    /// Empty starts from the packages that no other needs.
    std::set<spec::PackageName> roots;
    std::set<spec::PackageName> pruned;
    std::uint64_t depth = 255;
    /// Shows below each package who needs it.
    bool inverted = false;
    /// Shows a package's branches each time that it appears.
    bool repeat = false;
    bool specifiers = false;
};

struct TreeNode {
    std::string name;
    /// Empty if it is not installed.
    std::string version;
    /// How the dependent end of the branch limits the other; empty unless specifiers were asked for.
    std::string limit;
    /// Its branches are shown elsewhere.
    bool repeated = false;
    std::vector<TreeNode> children;
};

struct DependencyTree {
    std::vector<TreeNode> roots;

    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

DependencyTree dependency_tree(const env::Installed& installed, const spec::Target& target, const TreeOptions& options);

} // namespace rwheel::ops
