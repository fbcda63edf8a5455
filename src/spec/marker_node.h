#pragma once

#include "spec/marker.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

struct MarkerVariable {
    enum class Type { Text, Version, Extra, Extras, Groups };

    std::string_view name;
    Type type;
    /// Null where the value comes from the selection.
    std::string MarkerEnvironment::* field;
};

/// Knows the spellings of PEP 345 too, such as `os.name`. Null for an unknown name.
const MarkerVariable* find_marker_variable(std::string_view name);

struct MarkerOperand {
    /// Null for a quoted string.
    const MarkerVariable* variable = nullptr;
    /// In normal form where it names an extra or a group.
    std::string literal;
};

/// A comparison, or the `and` or `or` of two or more children.
struct MarkerNode {
    enum class Kind { Comparison, And, Or };

    Kind kind = Kind::Comparison;
    MarkerOperand left;
    std::string op;
    MarkerOperand right;
    std::vector<std::shared_ptr<const MarkerNode>> children;

    static MarkerNode comparison(MarkerOperand left, std::string op, MarkerOperand right);
};

} // namespace rwheel::spec
