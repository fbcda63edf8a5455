#pragma once

#include "gpu/vendor_index.h"
#include "index/location.h"

#include <string>
#include <vector>

namespace rwheel::backend {

// What the version of a wheel tells of its build, and where such builds are.

/// The toolkit's label in a version; empty if it has none.
std::string label_of(const spec::Version& version);
/// Whether it has a local version that names no toolkit, as a build from source has.
bool is_custom_build(const spec::Version& version);
/// The toolkit of a torch from `index`, or else from the default index.
catalogue::Toolkit toolkit_of(const catalogue::Catalogue& catalogue, const std::optional<gpu::VendorIndex>& index,
                              const spec::Version& torch, spec::Os system);
/// The indexes that may hold a build with this local version, likeliest first. Without `family`, none that need one.
std::vector<gpu::VendorIndex> indexes_with_build(const catalogue::Catalogue& catalogue, const spec::Version& build,
                                                 const std::string& family, spec::Os system);
index::Location location_of(const gpu::VendorIndex& index);

} // namespace rwheel::backend
