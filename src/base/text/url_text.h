#pragma once

#include "base/fs/path.h"

#include <optional>
#include <string>
#include <string_view>

/// What every layer needs to know of a URL. Parsing and joining them is in index/.
namespace rwheel::base {

std::string percent_decode(std::string_view text);
/// Keeps `/` and `:`, so it serves for a whole path.
std::string percent_encode(std::string_view text);
/// Whether `text` starts with `scheme://` or `file:`.
bool looks_like_url(std::string_view text);
/// All before the path: `https://user@host:8080`.
std::string_view url_server(std::string_view url);
std::string file_url(const Path& path);
/// The path that a `file:` URL names; nothing for any other URL.
std::optional<Path> file_url_path(std::string_view url);
/// The last segment of the URL's path, decoded, without query or fragment.
std::string url_filename(std::string_view url);
/// Whether a bare `/`, `?` or `#` in its password makes the URL seem to name another server.
bool has_unescaped_password(std::string_view url);
/// `text` with the `user:password@` of each URL in it left out. SSH's bare `git@` is no secret and stays.
std::string without_credentials(std::string_view text);

} // namespace rwheel::base
