#include "cli/cutoff.h"

#include "base/text.h"
#include "index/timestamp.h"

#include <algorithm>
#include <optional>

namespace rwheel::cli {
namespace {

constexpr std::int64_t hour = 3600;
constexpr std::int64_t day = 24 * hour;

/// What `Z`, `+01:00` or `-0500` adds to UTC; nothing at all counts as UTC.
std::optional<std::int64_t> zone_offset(std::string_view zone) {
    if (zone.empty() || zone == "z") {
        return 0;
    }
    const std::string digits = base::replace_all(zone.substr(1), ":", "");
    const auto number = digits.size() == 4 ? base::parse_unsigned(digits) : std::nullopt;
    if (!number || (!zone.starts_with('+') && !zone.starts_with('-'))) {
        return std::nullopt;
    }
    const auto seconds = static_cast<std::int64_t>(*number / 100 * 3600 + *number % 100 * 60);
    return zone.starts_with('+') ? seconds : -seconds;
}

std::optional<std::int64_t> moment(const std::string& text) {
    const std::string full = text.size() == std::string_view("2026-03-01").size() ? text + "t23:59:59" : text;
    const std::size_t zone = full.find_first_not_of(".0123456789", std::string_view("2026-03-01T12:00:00").size());
    const auto time = index::parse_timestamp(full);
    const auto offset = zone_offset(zone == std::string::npos ? "" : full.substr(zone));
    return time && offset ? std::optional(*time - *offset) : std::nullopt;
}

std::optional<std::int64_t> age(std::string_view text) {
    text.remove_prefix(text.starts_with("pt") ? 2 : text.starts_with('p') ? 1 : 0);
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto count = digits <= 6 ? base::parse_unsigned(text.substr(0, digits)) : std::nullopt;
    text = base::trim(text.substr(digits));
    for (const auto& [unit, seconds] :
         {std::pair<std::string_view, std::int64_t>{"hours", hour}, {"days", day}, {"weeks", 7 * day}}) {
        if (count && !text.empty() && unit.starts_with(text)) {
            return static_cast<std::int64_t>(*count) * seconds;
        }
    }
    return std::nullopt;
}

} // namespace

std::int64_t parse_cutoff(const Value& value, std::int64_t now) {
    const std::string text = base::to_lower(value.text);
    if (const auto seconds = age(text)) {
        return now - *seconds;
    }
    if (const auto seconds = moment(text)) {
        return *seconds;
    }
    throw value.invalid("a day (2026-03-01), a time (2026-03-01T12:00:00Z) or an age (7 days)");
}

} // namespace rwheel::cli
