#pragma once

#include "wheel/stored_wheel.h"
#include "wheel/zip_reader.h"

#include <optional>

namespace rwheel::wheel {

/// Where another tool has unpacked or installed what may be a wheel's files. Nothing there is believed.
struct UnpackedCopy {
    /// It holds the `.dist-info`.
    base::Path site;
    /// The environment's root; empty if the files lie as they do in the wheel.
    base::Path root;
};

/// As `extract_all`, but it takes each file from `copy` that has the hash which the archive's own RECORD gives, and the
/// size and CRC of its directory. So it reads little of `source`. Nothing if more than a few small files differ.
std::optional<std::vector<StoredFile>> assemble_all(ByteSource& source, ZipReader& reader,
                                                    std::vector<ZipMember> members, const std::string& dist_info,
                                                    const UnpackedCopy& copy, const base::Path& root);

} // namespace rwheel::wheel
