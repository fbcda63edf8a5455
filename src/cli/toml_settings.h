#pragma once

#include "cli/settings.h"

namespace rwheel::cli {

/// `PROGRAM.toml` here or else in the nearest folder above, and then the user's own, as far as they exist.
std::vector<base::Path> settings_files(std::string_view program);

/// An rwheel.toml. A key that none of `options` has, or a value of the wrong type, is an error.
Source own_file_source(const base::Path& file, const std::vector<const Option*>& options);

/// What a uv.toml says of indexes and the cache. The rest of it is uv's business.
Source uv_file_source(const base::Path& file);

} // namespace rwheel::cli
