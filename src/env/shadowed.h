#pragma once

#include "env/environment.h"

#include <cstdint>
#include <string>
#include <string_view>

/// `.rwheel/shadowed/` keeps the files that one distribution lost to another, for when that other leaves.
namespace rwheel::env {

base::Path shadow_folder(const Environment& environment);
/// The name there of the file with this RECORD hash.
std::string shadow_name(std::string_view hash);
/// Removes those that no installed distribution lists any more, and returns their size. The caller holds the lock.
std::uint64_t prune_shadowed(const Environment& environment);

} // namespace rwheel::env
