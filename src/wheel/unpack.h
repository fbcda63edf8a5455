#pragma once

#include "wheel/byte_source.h"
#include "wheel/stored_wheel.h"

namespace rwheel::wheel {

/// Unpacks a wheel into the new folder `root` and describes it, apart from `sha256` and `side`.
StoredWheel unpack_wheel(ByteSource& source, const base::Path& root);

} // namespace rwheel::wheel
