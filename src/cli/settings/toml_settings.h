#pragma once

#include "cli/settings/settings.h"

namespace rwheel::cli {

/// `rwheel.toml` here or else in the nearest folder above, and then the user's own, as far as they exist.
std::vector<base::Path> own_settings_files();

/// An rwheel.toml. A key that none of `options` has, or a value of the wrong type, is an error.
Source own_file_source(const base::Path& file, const std::vector<const Option*>& options);

} // namespace rwheel::cli
