#include "base/fs/path.h"

namespace rwheel::base {

std::vector<Path> folders_up_from(const Path& folder) {
    std::vector<Path> folders{folder};
    while (folders.back().has_relative_path()) {
        folders.push_back(folders.back().parent_path());
    }
    return folders;
}

} // namespace rwheel::base
