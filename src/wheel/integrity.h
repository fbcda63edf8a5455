#pragma once

#include "wheel/stored_wheel.h"

#include <span>

/// Whether files in the cache are still what was stored. Environments share them through links, and users edit those.
namespace rwheel::wheel {

/// By size and time.
bool are_unedited(const base::Path& root, std::span<const StoredFile> files);
/// By CRC, which means reading them all.
bool have_right_content(const base::Path& root, std::span<const StoredFile> files);

} // namespace rwheel::wheel
