#include "base/fs/temp_directory.h"

#include "base/fs/files.h"
#include "base/text/format.h"

#include <random>

namespace rwheel::base {

std::string unique_token() {
    thread_local std::random_device source;
    return fmt::format("{:08x}{:08x}", source(), source());
}

TempDirectory::TempDirectory(const Path& parent, std::string_view prefix)
    : path_(absolute_path(parent) / to_path(fmt::format("{}{}", prefix, unique_token()))) {
    base::create_directories(path_);
}

TempDirectory::TempDirectory(TempDirectory&& other) noexcept : path_(std::exchange(other.path_, {})) {}

TempDirectory::~TempDirectory() {
    if (!path_.empty()) {
        try_remove_tree(path_);
    }
}

} // namespace rwheel::base
