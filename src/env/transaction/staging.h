#pragma once

#include "env/packages/payload.h"

#include <vector>

namespace rwheel::env {

/// Builds the payloads' files below the new folder `folder`, laid out as they will be in the environment.
/// It checks first that they fit. Returns the size of what it copied because another environment has the links.
std::uint64_t stage(const std::vector<Payload>& payloads, const base::Path& folder, LinkMode mode);

} // namespace rwheel::env
