#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::base {

template <typename T>
concept Printable = requires(const T& value) {
    { value.to_string() } -> std::convertible_to<std::string_view>;
};

/// The items of any range that fmt can print, with `separator` between them.
template <typename Range>
std::string join(const Range& items, std::string_view separator) {
    std::string text;
    std::string_view before;
    for (const auto& item : items) {
        text += fmt::format("{}{}", before, item);
        before = separator;
    }
    return text;
}

/// The first `most` items, as in "a, b and 3 more".
std::string some_of(const std::vector<std::string>& items, std::size_t most);
/// "1 package", "2 packages".
std::string counted(std::size_t count, std::string_view noun);
/// "182.9 MiB".
std::string format_bytes(std::uint64_t bytes);
/// "31ms", "4.2s", "3m 05s".
std::string format_duration(double seconds);

} // namespace rwheel::base

/// Lets fmt print every value that has `to_string()`.
template <rwheel::base::Printable T>
struct fmt::formatter<T, char> : fmt::formatter<fmt::string_view> {
    auto format(const T& value, fmt::format_context& context) const {
        return fmt::formatter<fmt::string_view>::format(std::string_view(value.to_string()), context);
    }
};
