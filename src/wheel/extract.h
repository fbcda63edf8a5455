#pragma once

#include "wheel/stored_wheel.h"
#include "wheel/zip_reader.h"

#include <vector>

namespace rwheel::wheel {

/// Writes the archive's files below the new folder `root`, on several threads where that pays, and describes them in
/// order of path, without hashes. Nothing is written unless all `members` pass member_rules.h and there is room.
/// `reader` is one that is already open on `source`.
std::vector<StoredFile> extract_all(ByteSource& source, std::unique_ptr<ZipReader> reader,
                                    std::vector<ZipMember> members, const base::Path& root);

} // namespace rwheel::wheel
