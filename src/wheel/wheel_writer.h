#pragma once

#include "base/fs/files.h"

#include <string>
#include <vector>

namespace rwheel::wheel {

struct NewFile {
    std::string path;
    std::string content;
    base::FileMode mode = base::FileMode::Plain;
};

/// Writes a wheel that is small enough to hold in memory. `files` includes `NAME-VERSION.dist-info/METADATA` and
/// `WHEEL`; RECORD is added. The same files always give the same bytes.
void write_wheel(const base::Path& path, std::vector<NewFile> files);

} // namespace rwheel::wheel
