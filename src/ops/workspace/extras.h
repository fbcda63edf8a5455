#pragma once

#include "spec/metadata.h"

#include <vector>

namespace rwheel::ops {

/// `extras`, and those that they stand for, as `all = ["project[a,b]"]` does.
std::vector<spec::PackageName> with_implied_extras(std::vector<spec::PackageName> extras,
                                                   const spec::CoreMetadata& project,
                                                   const spec::MarkerEnvironment& environment);

} // namespace rwheel::ops
