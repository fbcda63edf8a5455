#pragma once

#include "cli/settings/settings.h"

namespace rwheel::cli {

/// `UV_*`. Those that say what a command does count only in uv's own dialect.
Source uv_variables(Dialect dialect);

/// uv's configuration files, strongest first: the nearest uv.toml or pyproject.toml with a `[tool.uv]` from `start`
/// upwards, the user's, and the system's.
std::vector<base::Path> uv_configuration_files(const base::Path& start);

/// One of those files. Keys that say what a command does, such as `upgrade`, count only if it is `for_uv_pip`.
Source uv_file_source(const base::Path& file, bool for_uv_pip);

} // namespace rwheel::cli
