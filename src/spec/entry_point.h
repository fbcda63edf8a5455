#pragma once

#include "base/result.h"

#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// A console or GUI script of entry_points.txt: `name = module:attribute [extras]`.
struct EntryPoint {
    /// Never empty, `.` or `..`, and without separators, so it is safe as a file name.
    std::string name;
    /// Both are dotted identifiers, so they are safe to put in a script.
    std::string module;
    std::string attribute;
    bool gui = false;

    /// The scripts in the text of entry_points.txt; other groups are none of an installer's business.
    static base::Result<std::vector<EntryPoint>> parse_scripts(std::string_view text);
    bool operator==(const EntryPoint&) const = default;
};

} // namespace rwheel::spec
