#pragma once

#include "spec/version.h"

#include <array>
#include <string_view>
#include <vector>

namespace rwheel::ops {

/// What `python -m venv` and launchers may put in a new environment.
inline constexpr std::array<std::string_view, 3> all_seeds{"pip", "setuptools", "wheel"};

/// Those that one of this Python gets. Before 3.12, packages count on setuptools.
inline std::vector<std::string_view> seeds_for(const spec::Version& python) {
    if (python < spec::Version::from_release({3, 12})) {
        return {all_seeds.begin(), all_seeds.end()};
    }
    return {"pip"};
}

} // namespace rwheel::ops
