#pragma once

#include <string>
#include <string_view>

namespace rwheel::base {

/// In hexadecimal. pip names its cache's files by it, and Windows's own library lacks it. It guards nothing.
std::string sha224(std::string_view text);

} // namespace rwheel::base
