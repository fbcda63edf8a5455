#pragma once

#include "wheel/assemble.h"

namespace rwheel::wheel {

/// Unpacks a wheel into the new folder `root` and describes it, apart from `sha256` and `side`.
StoredWheel unpack_wheel(ByteSource& source, const base::Path& root);
/// The same, with the files of `copy`; nothing if that is not the wheel.
std::optional<StoredWheel> assemble_wheel(ByteSource& source, const UnpackedCopy& copy, const base::Path& root);

} // namespace rwheel::wheel
