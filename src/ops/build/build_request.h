#pragma once

#include "ops/request.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

/// The request for a build's own environment: `requirements` from the indexes of `outer`, under its build constraints.
/// A build that needs torch gets `torch`, whatever version it asks for; without one, what `outer` would choose.
/// If the venv `has_torch` already, that one stays.
Request build_request(const Request& outer, const std::optional<backend::TorchBuild>& torch,
                      const std::vector<std::string>& requirements, const base::Path& project, bool has_torch = false);

} // namespace rwheel::ops
