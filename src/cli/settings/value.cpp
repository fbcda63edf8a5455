#include "cli/settings/value.h"

#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "cli/options/suggest.h"
#include "index/pages/page.h"

#include <algorithm>
#include <optional>

namespace rwheel::cli {

bool Value::boolean() const {
    const std::string word = base::to_lower(text);
    for (const std::string_view yes : {"1", "true", "yes", "on", "y", "t"}) {
        if (word == yes) {
            return true;
        }
    }
    for (const std::string_view no : {"0", "false", "no", "off", "n", "f"}) {
        if (word == no) {
            return false;
        }
    }
    throw invalid("true or false");
}

std::uint64_t Value::number() const {
    // pip's time-outs may have a fraction.
    const std::vector<std::string_view> parts = base::split(text, '.');
    const auto whole = base::parse_unsigned(parts.front());
    const auto fraction = parts.size() == 2 ? base::parse_unsigned(parts.back()) : std::optional<std::uint64_t>(0);
    constexpr std::uint64_t largest = 1'000'000'000;
    if (!whole || !fraction || parts.size() > 2 || *whole > largest) {
        throw invalid("a number from 0 to 1000000000");
    }
    return *whole + (*fraction > 0 ? 1 : 0);
}

std::size_t Value::one_of(const std::vector<std::string_view>& choices) const {
    const auto found = std::ranges::find(choices, base::to_lower(text));
    if (found == choices.end()) {
        const std::string expected =
            fmt::format("{}{}", choices.size() > 1 ? "one of " : "", base::join(choices, ", "));
        throw invalid(expected).with_hint(did_you_mean(text, choices));
    }
    return static_cast<std::size_t>(found - choices.begin());
}

std::pair<spec::PackageName, Value> Value::for_package(char separator, std::string_view expected) const {
    const auto parts = base::split_once(text, separator);
    if (!parts) {
        throw invalid(expected);
    }
    return {checked(spec::PackageName::parse(parts->first)), {std::string(parts->second), origin, rank, base}};
}

base::Path Value::path() const {
    if (text == "~" || text.starts_with("~/") || text.starts_with("~\\")) {
        return base::absolute_path(base::home_directory() / base::to_path("." + text.substr(1)));
    }
    return base::absolute_path(base / base::to_path(text));
}

std::string Value::location() const {
    // One with a login and no scheme is refused later, and must not have become a path by then.
    const bool has_login = base::contains(text, ":") && base::contains(text, "@") && !base::exists(path());
    return base::looks_like_url(text) || has_login ? text : base::to_text(path());
}

std::string Value::shown_location() const {
    return base.empty() && !text.starts_with('~') ? text : location();
}

base::Error Value::invalid(std::string_view expected) const {
    return base::bad_input(fmt::format("{} is `{}`, but must be {}", origin, text, expected));
}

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
