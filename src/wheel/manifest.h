#pragma once

#include "wheel/stored_wheel.h"

#include <optional>

namespace rwheel::wheel {

/// What a store entry should hold. It is packed (see packed.h) in the order: boot, time, .dist-info, name, version,
/// the number of files, and for each file its path, hash, size, time, mode and CRC.
struct Manifest {
    StoredWheel wheel;
    /// When the files were written, which tells whether they may still have been only in memory at a power cut.
    std::string boot_id;
    std::int64_t written_at = 0;
};

void write_manifest(const base::Path& entry, const StoredWheel& wheel);
/// Nothing if it is absent or damaged. The wheel's hash and folders are left for the store to fill in.
std::optional<Manifest> read_manifest(const base::Path& entry);

} // namespace rwheel::wheel
