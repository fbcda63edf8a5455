#pragma once

#include "env/environment.h"
#include "wheel/record.h"

#include <string_view>
#include <vector>

namespace rwheel::env {

/// The rows of `record`, a `.dist-info` or `.egg-info` in a `tree` that is laid out like the environment. Both its path
/// and theirs are from the root; those that lead outside are left out.
std::vector<wheel::RecordEntry> listed_files(const base::Path& tree, std::string_view record,
                                             const Environment& environment);

} // namespace rwheel::env
