#pragma once

#include "spec/version.h"

#include <string_view>
#include <vector>

namespace rwheel::ops {

/// The tools that a new environment of this Python is seeded with. Before 3.12, packages count on setuptools.
inline std::vector<std::string_view> seeds_for(const spec::Version& python) {
    if (python < spec::Version::from_release({3, 12})) {
        return {"pip", "setuptools", "wheel"};
    }
    return {"pip"};
}

} // namespace rwheel::ops
