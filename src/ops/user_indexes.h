#pragma once

#include "ops/request.h"

namespace rwheel::ops {

/// The places that the request's index options name, in their order of priority.
resolver::Indexes user_indexes(const Request& request);

/// Its wheelhouses too.
std::vector<index::Location> all_locations(resolver::Indexes indexes);

} // namespace rwheel::ops
