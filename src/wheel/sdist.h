#pragma once

#include "base/path.h"

#include <optional>
#include <string>
#include <string_view>

/// Source archives: tar (plain, gzip, bzip2, xz, zstd) and ZIP.
namespace rwheel::wheel {

/// Unpacks into the empty or absent `folder`, and returns the project's folder: the archive's one top folder, or else
/// `folder` itself. Refuses paths and links that leave the tree, duplicates, and whatever is past limits.h.
base::Path unpack_sdist(const base::Path& archive, const base::Path& folder);

/// The file at `path` below the archive's top folder, such as "PKG-INFO".
std::optional<std::string> read_sdist_member(const base::Path& archive, std::string_view path);

} // namespace rwheel::wheel
