#include "cli/value.h"

#include "base/format.h"
#include "base/system.h"
#include "base/text.h"
#include "base/url_text.h"
#include "cli/suggest.h"

#include <algorithm>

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

base::Path Value::path() const {
    if (text == "~" || text.starts_with("~/") || text.starts_with("~\\")) {
        return base::absolute_path(base::home_directory() / base::to_path("." + text.substr(1)));
    }
    return base::absolute_path(base / base::to_path(text));
}

std::string Value::location() const {
    return base::looks_like_url(text) ? text : base::to_text(path());
}

std::string Value::shown_location() const {
    return base.empty() && !text.starts_with('~') ? text : location();
}

base::Error Value::invalid(std::string_view expected) const {
    return base::bad_input(fmt::format("{} is `{}`, but must be {}", origin, text, expected));
}

} // namespace rwheel::cli
