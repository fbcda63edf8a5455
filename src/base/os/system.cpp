#include "base/os/system.h"

#include <fmt/chrono.h>

#include <array>
#include <ctime>

namespace rwheel::base {

std::int64_t unix_time() {
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

std::string format_time(std::int64_t unix_seconds) {
    // clang 22 cannot compile the formatter of times in fmt 10.
    const std::tm utc = fmt::gmtime(static_cast<std::time_t>(unix_seconds));
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &utc)};
}

} // namespace rwheel::base
