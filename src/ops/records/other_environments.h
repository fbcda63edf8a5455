#pragma once

#include "wheel/cache.h"

#include <array>
#include <vector>

namespace rwheel::ops {

/// Where applications.toml has environments other than `.venv`. Looking for these first spares most commands that file.
inline constexpr std::array application_environments{
    "venv",         "env",          "conda_env",     "python_embeded", "system/python", "installer_files/env",
    "portable_env", "envs/default", "ComfyUI/.venv", "app/env",        "app/venv"};

/// Notes in the cache that there is an environment at `root`. Failing to is no error.
void remember_environment(const wheel::Cache& cache, const base::Path& root);
/// Those that have been noted, and are still there.
std::vector<base::Path> known_environments(const wheel::Cache& cache);
/// Folders that may be environments: those beside `root`, and those of the applications beside its own.
std::vector<base::Path> neighbours_of(const base::Path& root);

} // namespace rwheel::ops
