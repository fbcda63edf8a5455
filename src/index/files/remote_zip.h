#pragma once

#include "index/parts.h"

namespace rwheel::index {

/// The metadata fields of a wheel, from only those ranges that hold its central directory and METADATA.
/// `origin` has its validator and size. Throws RangeRefused if that cannot be done.
std::string read_metadata_by_range(ClientParts& parts, const File& wheel, const wheel::Origin& origin);

} // namespace rwheel::index
