#pragma once

#include "wheel/stored_wheel.h"

#include <span>

/// Whether files in the cache are still what was stored. Environments share them through links, and users edit those.
namespace rwheel::wheel {

/// By size, time, permissions and owner. `entry` has the files in `tree`, beside their `manifest`. No environment
/// links to those two, so they show the permissions and owner that all were stored with.
bool are_unedited(const base::Path& entry, std::span<const StoredFile> files);
/// By CRC, which means reading them all.
bool have_right_content(const base::Path& root, std::span<const StoredFile> files);

} // namespace rwheel::wheel
