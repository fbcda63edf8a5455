#pragma once

#include "base/fs/directory.h"
#include "wheel/stored_wheel.h"
#include "wheel/zip_reader.h"

#include <vector>

namespace rwheel::wheel {

/// Leaves only the files in `members`, under their safe names, and makes their folders below the new folder `root`.
base::Directory prepare_folders(std::vector<ZipMember>& members, std::uint64_t archive_size, const base::Path& root);
/// It takes the member's name.
StoredFile write_member(ZipReader& reader, ZipMember& member, const base::Directory& root);

/// Writes the archive's files below the new folder `root`, on several threads where that pays, and describes them in
/// order of path, without hashes. Nothing is written unless all `members` pass member_rules.h and there is room.
/// `reader` is one that is already open on `source`.
std::vector<StoredFile> extract_all(ByteSource& source, std::unique_ptr<ZipReader> reader,
                                    std::vector<ZipMember> members, const base::Path& root);

} // namespace rwheel::wheel
