#pragma once

#include "base/fs/path.h"

#include <cstdint>

namespace rwheel::base {

/// Throws, naming the file or folder, if a newer rwheel wrote it.
void require_known_format(const Path& path, std::int64_t found, std::int64_t known);

} // namespace rwheel::base
