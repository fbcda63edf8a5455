#pragma once

#include "cli/settings/settings.h"

namespace rwheel::cli {

/// pip's configuration files in the order that pip reads them, so that a later one overrides an earlier one.
/// `prefix` is the environment's folder, once that is known. `--isolated` leaves out the user's own, and the variables.
std::vector<base::Path> pip_configuration_files(const std::optional<base::Path>& prefix, bool isolated);

/// `PIP_*`, else `files`, where the section named `command` overrides `[global]`. As in pip, lists do not add up.
/// Keys such as `user` and `upgrade` count only in pip's own dialect.
Source pip_source(const std::vector<base::Path>& files, std::string_view command, Dialect dialect, bool isolated);

} // namespace rwheel::cli
