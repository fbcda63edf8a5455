#pragma once

#include "gpu/vendor_index.h"

#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// The toolkit's label in a version; empty if it has none.
std::string label_of(const spec::Version& version);
/// The toolkit of a torch from `index`, which may be null.
gpu::Toolkit toolkit_of(const gpu::Catalogue& catalogue, const gpu::VendorIndex* index, const spec::Version& torch,
                        spec::Os system);
/// The indexes that may hold a build with this local version, likeliest first. Without `family`, none that need one.
std::vector<gpu::VendorIndex> indexes_with_build(const gpu::Catalogue& catalogue, const spec::Version& build,
                                                 const std::string& family, spec::Os system);

} // namespace rwheel::ops::backend
