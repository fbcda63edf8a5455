#pragma once

#include "base/reporter.h"
#include "env/packages/installed.h"

#include <vector>

namespace rwheel::env {

/// Removes distributions outside any transaction, for a disk that has no room for one. `removed` are their
/// `.dist-info` folders, which go last so that it can be repeated. Files that the user has added or changed stay.
void erase(std::vector<base::Path> removed, const Environment& environment, const Installed& installed,
           base::Reporter& reporter);

} // namespace rwheel::env
