#pragma once

#include "env/installed.h"

#include <string>
#include <vector>

namespace rwheel::env {

/// A requirement of an installed distribution that the environment does not meet.
struct UnmetRequirement {
    const Distribution* dependent;
    spec::Requirement requirement;
    /// Null if it is not installed at all.
    const Distribution* found;

    /// "torchvision 0.29.1 requires torch==2.14.1, but 2.13.0 is installed".
    [[nodiscard]] std::string to_string() const;
};

std::vector<UnmetRequirement> unmet_requirements(const Installed& installed, const spec::Target& target);

} // namespace rwheel::env
