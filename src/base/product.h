#pragma once

#include <string_view>

namespace rwheel::base {

/// rwheel's own version, such as "0.2.0".
std::string_view product_version();

} // namespace rwheel::base
