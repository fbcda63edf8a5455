#pragma once

#include "base/text/format.h"

#include <string>
#include <vector>

namespace rwheel::ops {

/// Appends `nodes` and all below them, a line each, drawn as the branches of the line before.
template <typename Node, typename Label>
void draw_branches(std::string& text, const std::vector<Node>& nodes, std::vector<Node> Node::* children,
                   const Label& label, const std::string& indent = "") {
    for (const Node& node : nodes) {
        const bool last = &node == &nodes.back();
        text += fmt::format("{}{}{}{}\n", indent, last ? "└── " : "├── ", label(node), node.repeated ? " (*)" : "");
        draw_branches(text, node.*children, children, label, indent + (last ? "    " : "│   "));
    }
}

} // namespace rwheel::ops
