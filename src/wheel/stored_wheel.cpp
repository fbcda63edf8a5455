#include "wheel/stored_wheel.h"

#include <algorithm>

namespace rwheel::wheel {

const StoredFile* StoredWheel::find(std::string_view path) const {
    const auto file = std::ranges::lower_bound(files, path, {}, &StoredFile::path);
    return file != files.end() && file->path == path ? &*file : nullptr;
}

} // namespace rwheel::wheel
