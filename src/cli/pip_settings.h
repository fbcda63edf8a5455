#pragma once

#include "cli/settings.h"

namespace rwheel::cli {

/// pip's configuration files in the order that pip reads them, so that a later one overrides an earlier one.
/// `prefix` is the environment's folder, once that is known.
std::vector<base::Path> pip_configuration_files(const std::optional<base::Path>& prefix);

/// `PIP_*`, else `files`, where the section named `command` overrides `[global]`. As in pip, lists do not add up.
/// In pip's own dialect every flag can be set so; elsewhere only those that say where packages come from, and how.
Source pip_source(const std::vector<base::Path>& files, std::string_view command, Dialect dialect);

} // namespace rwheel::cli
