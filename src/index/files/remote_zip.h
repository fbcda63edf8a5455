#pragma once

#include "index/parts.h"

namespace rwheel::index {

/// For one thread. `origin` has the file's validator and size, and must outlive it. A read may throw RangeRefused.
std::unique_ptr<wheel::ByteSource> open_by_range(ClientParts& parts, const File& file, const wheel::Origin& origin);

/// The metadata fields of a wheel, from only those ranges that hold its central directory and METADATA.
/// `origin` has its validator and size. Throws RangeRefused if that cannot be done.
std::string read_metadata_by_range(ClientParts& parts, const File& wheel, const wheel::Origin& origin);

} // namespace rwheel::index
