#pragma once

#include "base/fs/files.h"
#include "wheel/record_hash.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::wheel {

/// What a wheel's file name and its metadata must agree on. Some published wheels are wrong about their version.
enum class Agreement { NameAndVersion, NameOnly };

struct StoredFile {
    /// Relative, with `/`, and free of `.` and `..`.
    std::string path;
    /// The wheel's own claim where its RECORD makes a sound one, else computed.
    RecordHash hash;
    std::uint64_t size = 0;
    std::int64_t modified_ns = 0;
    base::FileMode mode = base::FileMode::Plain;
    std::uint32_t crc = 0;
};

/// An unpacked wheel in the store, whose files were all present and unedited when it was loaded.
struct StoredWheel {
    /// Of the wheel file, in hexadecimal. Empty if it was put together from a copy, and so never read.
    std::string sha256;
    /// The archive's files, just as they lie in it.
    base::Path root;
    /// For what derives from this wheel, such as bytecode. It may not exist yet, and goes when the entry goes.
    /// Empty for a wheel that is staged for one use.
    base::Path side;
    /// Such as "torch-2.13.0+cpu.dist-info". It has a METADATA and a WHEEL file, but may lack RECORD.
    std::string dist_info;
    /// As METADATA has them, in normal form.
    std::string name;
    std::string version;
    /// Every file below `root`, sorted by path.
    std::vector<StoredFile> files;

    [[nodiscard]] const StoredFile* find(std::string_view path) const;
};

} // namespace rwheel::wheel
