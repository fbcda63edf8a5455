#pragma once

#include "env/state.h"

#include <set>
#include <string>

namespace rwheel::ops {

/// The owners that a user's word means: one file, or one folder and the files directly in it. A path that exists is
/// taken as it is, and any other word as the end of a path. Throws if that fits several.
std::set<std::string> owners_meant(const std::string& word, const env::State& state);

} // namespace rwheel::ops
