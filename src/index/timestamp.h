#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rwheel::index {

/// Seconds since 1970 of a time in UTC such as `2026-07-08T11:28:53.123456Z` (PEP 700).
std::optional<std::int64_t> parse_timestamp(std::string_view text);

} // namespace rwheel::index
