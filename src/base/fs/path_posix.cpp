#include "base/fs/path.h"

#include "base/os/system.h"

#include <algorithm>

namespace rwheel::base {
namespace {

std::string as_chars(const std::u8string& text) {
    return {text.begin(), text.end()};
}

} // namespace

Path to_path(std::string_view utf8) {
    return {std::u8string_view(reinterpret_cast<const char8_t*>(utf8.data()), utf8.size())};
}

std::string to_text(const Path& path) {
    return as_chars(Path(path).make_preferred().u8string());
}

std::string to_portable_text(const Path& path) {
    return as_chars(path.generic_u8string());
}

Path absolute_path(const Path& path) {
    const Path normal = (path.is_absolute() ? path : current_directory() / path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

bool is_within(const Path& path, const Path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

} // namespace rwheel::base
