#pragma once

#include "index/parts.h"
#include "spec/metadata.h"

namespace rwheel::index {

/// A wheel's metadata, the cheapest way there is: from the cache, the index's own copy (PEP 658), ranges of the wheel,
/// or else one download, which is kept for the install. See `Client::metadata` for what is returned and what thrown.
std::optional<base::Result<spec::CoreMetadata>> read_metadata(ClientParts& parts, const File& wheel, Reach reach);

} // namespace rwheel::index
