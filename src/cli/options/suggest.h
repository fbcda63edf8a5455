#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rwheel::cli {

/// "did you mean `install`?" for the candidate that `typed` is a slip of; empty if there is none.
std::string did_you_mean(std::string_view typed, const std::vector<std::string_view>& candidates);

} // namespace rwheel::cli
