#pragma once

#include "base/os/process.h"
#include "base/reporter.h"
#include "base/text/json.h"
#include "env/packages/installed.h"

#include <optional>

/// The shim for pip and uv inside an environment.
///
/// It is a module and a `.pth` file in site-packages (see shim.py), a copy of this program in the state folder,
/// `pip` scripts where the real pip has none, and `stand-in.json` beside the copy: `{"version": 1, "rwheel": "0.2.0",
/// "settings": {...}}`, which is written last and by a rename. No distribution owns any of them, so no transaction
/// touches them.
namespace rwheel::ops {

/// The module runs `rwheel stand-in TOOL PYTHON ARGUMENT...`.
inline constexpr std::string_view shim_command = "stand-in";

/// In this it tells `sys.path`, joined as `PYTHONPATH` is.
inline constexpr std::string_view shim_path_variable = "RWHEEL_SYS_PATH";

/// A Python that has loaded the module names its folder in this, for the commands that it starts.
inline constexpr std::string_view hooked_site_variable = "RWHEEL_HOOKED_SITE";

/// Nothing if the environment has no shim.
std::optional<base::Json> pip_shim_settings(const env::Environment& environment);
/// Also brings one that is there up to date.
void install_pip_shim(const env::Environment& environment, const base::Json& settings);
/// Replaces the copy of an older rwheel, which may not understand what this one is about to write.
void renew_pip_shim(const env::Environment& environment, base::Reporter& reporter);
/// False if there was none.
bool remove_pip_shim(const env::Environment& environment, base::Reporter& reporter);
/// Writes the `pip` scripts that are missing, if the environment has a shim.
void restore_pip_scripts(const env::Environment& environment);

/// Runs the real pip, past the shim.
base::Command real_pip(const base::Path& python, const std::vector<std::string>& arguments);
/// Whether `real_pip` would find one.
bool has_real_pip(const base::Path& python);
/// The real pip's version, or else that of the release whose flags the shim follows.
std::string pip_version(const env::Installed& installed);
/// The first line of `pip --version`, without starting pip, which need not be installed.
std::string pip_version_text(const env::Environment& environment);

} // namespace rwheel::ops
