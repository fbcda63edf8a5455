#pragma once

#include "cli/options/option.h"
#include "cli/settings/value.h"

#include <string>
#include <vector>

namespace rwheel::cli {

/// Whose command line this is. All three take the same flags; they differ in defaults and in some output.
enum class Dialect { Native, Uv, Pip };

/// A command line after its command's name.
struct Arguments {
    struct Given {
        const Option* option;
        Value value;
    };

    /// In their order. A switch has the text "true", or "false" if it was negated.
    std::vector<Given> options;
    std::vector<std::string> operands;
    /// Flags that are not among the accepted ones, without their values.
    std::vector<std::string> unknown;

    static Arguments parse(const std::vector<std::string>& words, const std::vector<const Option*>& accepted,
                           Dialect dialect, bool to_first_operand = false);
};

} // namespace rwheel::cli
