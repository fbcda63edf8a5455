#pragma once

#include "base/fs/path.h"

#include <string>

/// Reading a TOML file, unless it is too large to be parsed.
namespace rwheel::ops {

std::string read_toml_text(const base::Path& file);
/// Not decoded, for a look at whether it is worth parsing.
std::string read_toml_bytes(const base::Path& file);

} // namespace rwheel::ops
