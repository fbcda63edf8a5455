#include "spec/marker.h"

#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "spec/grammar.h"
#include "spec/marker_node.h"
#include "spec/specifier.h"

#include <algorithm>
#include <array>

namespace rwheel::spec {
namespace {

using Type = MarkerVariable::Type;
using Kind = MarkerNode::Kind;

constexpr std::array<MarkerVariable, 14> variables{{
    {"implementation_name", Type::Text, &MarkerEnvironment::implementation_name},
    {"implementation_version", Type::Version, &MarkerEnvironment::implementation_version},
    {"os_name", Type::Text, &MarkerEnvironment::os_name},
    {"platform_machine", Type::Text, &MarkerEnvironment::platform_machine},
    {"platform_python_implementation", Type::Text, &MarkerEnvironment::platform_python_implementation},
    {"platform_release", Type::Version, &MarkerEnvironment::platform_release},
    {"platform_system", Type::Text, &MarkerEnvironment::platform_system},
    {"platform_version", Type::Version, &MarkerEnvironment::platform_version},
    {"python_full_version", Type::Version, &MarkerEnvironment::python_full_version},
    {"python_version", Type::Version, &MarkerEnvironment::python_version},
    {"sys_platform", Type::Text, &MarkerEnvironment::sys_platform},
    {"extra", Type::Extra, nullptr},
    {"extras", Type::Extras, nullptr},
    {"dependency_groups", Type::Groups, nullptr},
}};

bool has_type(const MarkerOperand& operand, Type type) {
    return operand.variable != nullptr && operand.variable->type == type;
}

bool involves(const MarkerNode& comparison, Type type) {
    return has_type(comparison.left, type) || has_type(comparison.right, type);
}

std::optional<bool> compare_versions(std::string_view left, std::string_view op, std::string_view right) {
    // A Python built from a checkout calls itself "3.11.1+".
    const auto tagged = [](std::string_view text) {
        return text.substr(0, text.size() - (text.ends_with('+') ? 1 : 0));
    };
    const auto version = Version::parse(tagged(left));
    const auto specifier = Specifier::parse(fmt::format("{}{}", op, tagged(right)));
    return version && specifier ? std::optional(specifier->contains(*version)) : std::nullopt;
}

bool compare_text(std::string_view left, std::string_view op, std::string_view right) {
    if (op == "in" || op == "not in") {
        return base::contains(right, left) == (op == "in");
    }
    if (op == "<" || op == ">") {
        return false;
    }
    return (left == right) == (op != "!=");
}

bool test_membership(const MarkerNode& node, const MarkerSelection& selection) {
    if (node.left.variable != nullptr || !node.op.ends_with("in")) {
        return false;
    }
    const auto& names = has_type(node.right, Type::Extras) ? selection.extras : selection.dependency_groups;
    const bool found = std::ranges::count(names, node.left.literal, &PackageName::to_string) > 0;
    return found == (node.op == "in");
}

bool compare(const MarkerNode& node, const MarkerEnvironment& environment, const MarkerSelection& selection) {
    if (involves(node, Type::Extras) || involves(node, Type::Groups)) {
        return test_membership(node, selection);
    }
    if (involves(node, Type::Extra) && !selection.extra_set.empty()) {
        const std::string& name = node.left.variable == nullptr ? node.left.literal : node.right.literal;
        return (std::ranges::count(selection.extra_set, name) > 0) == (node.op == "==");
    }
    const auto value = [&](const MarkerOperand& operand) -> const std::string& {
        if (operand.variable == nullptr) {
            return operand.literal;
        }
        return operand.variable->field == nullptr ? selection.extra : environment.*operand.variable->field;
    };
    if (involves(node, Type::Version)) {
        if (const auto verdict = compare_versions(value(node.left), node.op, value(node.right))) {
            return *verdict;
        }
    }
    return compare_text(value(node.left), node.op, value(node.right));
}

bool holds(const MarkerNode& node, const MarkerEnvironment& environment, const MarkerSelection& selection) {
    if (node.kind == Kind::Comparison) {
        return compare(node, environment, selection);
    }
    const auto child_holds = [&](const auto& child) { return holds(*child, environment, selection); };
    return node.kind == Kind::And ? std::ranges::all_of(node.children, child_holds)
                                  : std::ranges::any_of(node.children, child_holds);
}

void collect_extras(const MarkerNode& node, std::vector<PackageName>& found) {
    if (involves(node, Type::Extra)) {
        if (auto name = PackageName::parse(node.left.literal + node.right.literal)) {
            found.push_back(*std::move(name));
        }
    }
    for (const auto& child : node.children) {
        collect_extras(*child, found);
    }
}

std::string operand_text(const MarkerOperand& operand) {
    if (operand.variable != nullptr) {
        return std::string(operand.variable->name);
    }
    const char quote = base::contains(operand.literal, "\"") ? '\'' : '"';
    return quote + operand.literal + quote;
}

std::string node_text(const MarkerNode& node) {
    if (node.kind == Kind::Comparison) {
        return fmt::format("{} {} {}", operand_text(node.left), node.op, operand_text(node.right));
    }
    std::vector<std::string> parts;
    parts.reserve(node.children.size());
    for (const auto& child : node.children) {
        const bool needs_brackets = node.kind == Kind::And && child->kind == Kind::Or;
        parts.push_back(needs_brackets ? "(" + node_text(*child) + ")" : node_text(*child));
    }
    return base::join(parts, node.kind == Kind::And ? " and " : " or ");
}

} // namespace

const MarkerVariable* find_marker_variable(std::string_view name) {
    if (base::contains(name, ".")) {
        return find_marker_variable(base::replace_all(name, ".", "_"));
    }
    const std::string_view modern = name == "python_implementation" ? "platform_python_implementation" : name;
    const auto* found = std::ranges::find(variables, modern, &MarkerVariable::name);
    return found == variables.end() ? nullptr : found;
}

MarkerNode MarkerNode::comparison(MarkerOperand left, std::string op, MarkerOperand right) {
    MarkerNode node{.left = std::move(left), .op = std::move(op), .right = std::move(right)};
    if (involves(node, Type::Extra) || involves(node, Type::Extras) || involves(node, Type::Groups)) {
        node.left.literal = normalize_name(node.left.literal);
        node.right.literal = normalize_name(node.right.literal);
    }
    return node;
}

MarkerEnvironment MarkerEnvironment::from_json(const base::Json& json) {
    MarkerEnvironment environment;
    for (const MarkerVariable& variable : variables) {
        if (variable.field != nullptr) {
            environment.*variable.field = json[variable.name].text();
        }
    }
    return environment;
}

base::Json MarkerEnvironment::to_json() const {
    base::Json json;
    for (const MarkerVariable& variable : variables) {
        if (variable.field != nullptr) {
            json.set(variable.name, this->*variable.field);
        }
    }
    return json;
}

base::Result<Marker> Marker::parse(std::string_view text) {
    try {
        return parse_marker(text);
    } catch (const SyntaxError& error) {
        return error.shown_in(text);
    }
}

bool Marker::evaluate(const MarkerEnvironment& environment, const MarkerSelection& selection) const {
    return !root_ || holds(*root_, environment, selection);
}

bool Marker::applies(const MarkerEnvironment& environment, const std::vector<PackageName>& extras) const {
    return evaluate(environment) || std::ranges::any_of(extras, [&](const PackageName& extra) {
               return evaluate(environment, {.extra = extra.to_string()});
           });
}

std::vector<PackageName> Marker::extras_named() const {
    std::vector<PackageName> found;
    if (root_) {
        collect_extras(*root_, found);
    }
    return found;
}

Marker Marker::and_also(const Marker& other) const {
    if (empty() || other.empty()) {
        return empty() ? other : *this;
    }
    return Marker(std::make_shared<const MarkerNode>(MarkerNode{.kind = Kind::And, .children = {root_, other.root_}}));
}

std::string Marker::to_string() const {
    return root_ ? node_text(*root_) : "";
}

} // namespace rwheel::spec
