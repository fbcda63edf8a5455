#pragma once

#include "env/python/interpreter.h"
#include "ops/request.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

/// The request for a build's own environment: `requirements` from the indexes of `outer`, under its build constraints.
/// A build that needs torch gets the one that `interpreter` has, or will have.
Request build_request(const Request& outer, const env::Interpreter& interpreter,
                      const std::vector<std::string>& requirements, const base::Path& project);

/// Of the torch that a build would use if it needed one: as installed, or as `outer` pins it.
std::optional<spec::Version> torch_for_builds(const Request& outer, const env::Interpreter& interpreter);

} // namespace rwheel::ops
