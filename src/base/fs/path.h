#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::base {

/// Only its lexical operations are used outside base/: file work goes through files.h, and text through the two
/// functions below, because `path::string()` is not UTF-8 on Windows.
using Path = std::filesystem::path;

Path to_path(std::string_view utf8);
/// With the system's separators, for people and child processes.
std::string to_text(const Path& path);
/// With `/` as the separator, for RECORD files and URLs.
std::string to_portable_text(const Path& path);

/// The folder of a relative path with `/`; empty if it has none.
constexpr std::string_view parent_of(std::string_view path) {
    const auto slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

/// Absolute and without `.` or `..`; links are not followed.
Path absolute_path(const Path& path);
/// The absolute `folder`, and then each folder above it, up to the root.
std::vector<Path> folders_up_from(const Path& folder);
/// Whether `path` is `folder` or lies below it. Both must be absolute and normal.
bool is_within(const Path& path, const Path& folder);

} // namespace rwheel::base
