#pragma once

#include "spec/user_requirement.h"

namespace rwheel::spec {

/// The commands that a README shows. What is not understood there is no error.
struct Readme {
    /// Of its `pip install` lines. A line that names an index gives none, as its names may mean others elsewhere.
    std::vector<UserRequirement> packages;
    /// Those that its prose quotes, as in "this is based on `timm==0.3.2`".
    std::vector<UserRequirement> pins;
    /// Those that it gives to `pip install -r`.
    std::vector<std::string> files;
    /// The files that it has Python run, in order.
    std::vector<std::string> scripts;

    static Readme parse(std::string_view text, const std::string& file);
};

} // namespace rwheel::spec
