#pragma once

#include "base/text/format.h"

#include <chrono>

namespace rwheel::ops {

/// Prints as the time since it was made.
class Stopwatch {
public:
    [[nodiscard]] std::string to_string() const {
        return base::format_duration(std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace rwheel::ops
