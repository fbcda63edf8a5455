#pragma once

#include "resolver/resolution.h"

#include <string>
#include <vector>

namespace rwheel::ops {

/// Another tool's setting for one package, which rwheel cannot follow. It is in the way only of that package.
struct UnsupportedSetting {
    spec::PackageName package;
    /// "`extra-build-dependencies` in uv.toml:3".
    std::string origin;
    bool is_for_builds = false;
};

base::Error unsupported_setting(std::string_view origin);

/// Throws if one of them would have changed the resolution.
void refuse_unsupported(const std::vector<UnsupportedSetting>& settings, const resolver::Resolution& resolution);

} // namespace rwheel::ops
