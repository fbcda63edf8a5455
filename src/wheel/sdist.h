#pragma once

#include "base/fs/path.h"

/// Source archives: tar (plain, gzip, bzip2, xz, zstd) and ZIP.
namespace rwheel::wheel {

/// Unpacks into the empty or absent `folder`, and returns the project's folder: the archive's one top folder, or else
/// `folder` itself. Refuses paths and links that leave the tree, duplicates, and whatever is past limits.h.
base::Path unpack_sdist(const base::Path& archive, const base::Path& folder);

} // namespace rwheel::wheel
