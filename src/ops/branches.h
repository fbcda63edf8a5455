#pragma once

#include "base/text/format.h"

#include <string>
#include <vector>

namespace rwheel::ops {

/// `nodes` and all below them, a line each, drawn as the branches of the line before.
template <typename Node, typename Label>
std::string draw_branches(const std::vector<Node>& nodes, std::vector<Node> Node::* children, const Label& label,
                          const std::string& indent = "") {
    std::string text;
    for (const Node& node : nodes) {
        const bool last = &node == &nodes.back();
        text += fmt::format("{}{}{}{}\n", indent, last ? "└── " : "├── ", label(node), node.repeated ? " (*)" : "");
        text += draw_branches(node.*children, children, label, indent + (last ? "    " : "│   "));
    }
    return text;
}

} // namespace rwheel::ops
