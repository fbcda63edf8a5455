#pragma once

#include "cli/settings/settings.h"

namespace rwheel::cli {

/// `error` with a line for each setting that had a part in it and is not on the command line, which names the file or
/// variable that it is from. `indexes` are those that requirements files have named.
base::Error with_origins(base::Error error, const Settings& settings, Dialect tool, std::vector<Value> indexes);

} // namespace rwheel::cli
