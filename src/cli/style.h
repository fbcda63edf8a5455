#pragma once

#include <string>
#include <string_view>

namespace rwheel::cli {

/// The values are ANSI's.
enum class Style { Bold = 1, Dim = 2, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };

inline std::string styled(std::string_view text, Style style, bool color) {
    return color ? "\x1b[" + std::to_string(static_cast<int>(style)) + "m" + std::string(text) + "\x1b[0m"
                 : std::string(text);
}

} // namespace rwheel::cli
