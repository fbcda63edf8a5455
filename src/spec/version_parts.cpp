#include "spec/version_parts.h"

#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>
#include <array>
#include <initializer_list>

namespace rwheel::spec {
namespace {

using Phase = VersionParts::Phase;

// A sort key is: epoch, release without trailing zeros, `lowest`, phase, post, dev, local segments.
constexpr char lowest = '\x01';
constexpr char local_text = '\x02';
constexpr char local_number = '\x03';
constexpr char long_number = '\xfe';
constexpr char highest = '\xff';

/// One byte above `lowest` for a small number; else a mark, the count of digits, and the digits.
void append_number(std::string& key, std::string_view digits) {
    constexpr std::uint64_t largest_small = 250;
    const auto value = digits.size() <= 3 ? base::parse_unsigned(digits) : std::nullopt;
    if (value && *value <= largest_small) {
        key += static_cast<char>(*value + 2);
        return;
    }
    key += long_number;
    append_number(key, std::to_string(digits.size()));
    key += digits;
}

bool is_number(std::string_view text) {
    return std::ranges::all_of(text, is_digit);
}

std::string without_leading_zeros(std::string_view digits) {
    return std::string(digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1)));
}

char key_of(Phase phase) {
    return static_cast<char>(static_cast<int>(phase) + 2);
}

std::string key_through_phase(const VersionParts& parts) {
    std::string key;
    append_number(key, parts.epoch);
    std::size_t length = parts.release.size();
    while (length > 0 && parts.release[length - 1] == "0") {
        --length;
    }
    for (std::size_t i = 0; i < length; ++i) {
        append_number(key, parts.release[i]);
    }
    key += lowest;

    const bool before_alpha = parts.phase == Phase::Final && parts.dev && !parts.post;
    key += before_alpha ? lowest : key_of(parts.phase);
    if (parts.phase != Phase::Final) {
        append_number(key, parts.pre);
    }
    return key;
}

std::string sort_key(const VersionParts& parts) {
    std::string key = key_through_phase(parts);
    const auto append_optional = [&](const std::optional<std::string>& number, char absent) {
        if (number) {
            append_number(key, *number);
        } else {
            key += absent;
        }
    };
    append_optional(parts.post, lowest);
    append_optional(parts.dev, highest);
    for (const std::string& segment : parts.local) {
        if (is_number(segment)) {
            key += local_number;
            append_number(key, segment);
        } else {
            key += local_text + segment + lowest;
        }
    }
    return key;
}

void append_dotted(std::string& text, const std::vector<std::string>& segments) {
    for (const std::string& segment : segments) {
        text += segment;
        text += '.';
    }
    text.pop_back();
}

std::string normal_text(const VersionParts& parts) {
    static constexpr std::array phase_names{"a", "b", "rc"};
    std::string text = parts.epoch == "0" ? "" : parts.epoch + "!";
    append_dotted(text, parts.release);
    if (parts.phase != Phase::Final) {
        text += phase_names.at(static_cast<std::size_t>(parts.phase)) + parts.pre;
    }
    if (parts.post) {
        text += ".post" + *parts.post;
    }
    if (parts.dev) {
        text += ".dev" + *parts.dev;
    }
    if (!parts.local.empty()) {
        text += '+';
        append_dotted(text, parts.local);
    }
    return text;
}

/// Each `take` consumes what it names, or nothing.
class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}
    [[nodiscard]] bool done() const { return rest_.empty(); }

    bool take(std::string_view word) {
        const bool found = base::equals_ignoring_case(rest_.substr(0, word.size()), word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }

    std::string_view take_while(bool (*wanted)(char)) {
        const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, wanted) - rest_.begin());
        const std::string_view taken = rest_.substr(0, length);
        rest_.remove_prefix(length);
        return taken;
    }

    bool take_separator() { return take(".") || take("-") || take("_"); }

    std::optional<std::string> take_number(std::string_view prefix = {}) {
        Scanner ahead = *this;
        const std::string_view digits = ahead.take(prefix) ? ahead.take_while(is_digit) : "";
        if (digits.empty()) {
            return std::nullopt;
        }
        *this = ahead;
        return without_leading_zeros(digits);
    }

    /// `.post1`, `post-1` or a bare `post`, which is number zero.
    std::optional<std::string> take_suffix(std::initializer_list<std::string_view> spellings) {
        Scanner ahead = *this;
        ahead.take_separator();
        if (!std::ranges::any_of(spellings, [&](std::string_view word) { return ahead.take(word); })) {
            return std::nullopt;
        }
        ahead.take_separator();
        *this = ahead;
        return take_number().value_or("0");
    }

private:
    std::string_view rest_;
};

void take_suffixes(Scanner& in, VersionParts& parts) {
    const auto take_phase = [&](Phase phase, std::initializer_list<std::string_view> spellings) {
        auto number = parts.phase == Phase::Final ? in.take_suffix(spellings) : std::nullopt;
        if (number) {
            parts.phase = phase;
            parts.pre = std::move(*number);
        }
    };
    take_phase(Phase::Alpha, {"alpha", "a"});
    take_phase(Phase::Beta, {"beta", "b"});
    take_phase(Phase::Candidate, {"preview", "pre", "rc", "c"});
    parts.post = in.take_number("-");
    if (!parts.post) {
        parts.post = in.take_suffix({"post", "rev", "r"});
    }
    parts.dev = in.take_suffix({"dev"});
}

bool take_local(Scanner& in, VersionParts& parts) {
    do {
        const std::string_view segment = in.take_while(is_alphanumeric);
        if (segment.empty()) {
            return false;
        }
        parts.local.push_back(is_number(segment) ? without_leading_zeros(segment) : base::to_lower(segment));
    } while (in.take_separator());
    return true;
}

} // namespace

std::optional<VersionParts> VersionParts::parse(std::string_view text) {
    Scanner in(trim_unicode(text));
    VersionParts parts;
    in.take("v");
    auto number = in.take_number();
    if (number && in.take("!")) {
        parts.epoch = std::move(*number);
        number = in.take_number();
    }
    parts.release.reserve(3);
    for (; number; number = in.take_number(".")) {
        parts.release.push_back(std::move(*number));
    }
    if (!in.done()) {
        take_suffixes(in, parts);
    }
    if (parts.release.empty() || (in.take("+") && !take_local(in, parts)) || !in.done()) {
        return std::nullopt;
    }
    return parts;
}

std::optional<Version> VersionParts::parse_plain(std::string_view text) {
    std::string key;
    append_number(key, "0");
    std::size_t without_zeros = key.size();
    for (std::size_t start = 0, end = 0; end < text.size() || start == 0; start = end + 1) {
        end = std::min(text.find('.', start), text.size());
        const std::string_view digits = text.substr(start, end - start);
        if (digits.empty() || !is_number(digits) || (digits.front() == '0' && digits.size() > 1)) {
            return std::nullopt;
        }
        append_number(key, digits);
        without_zeros = digits.front() == '0' ? without_zeros : key.size();
    }
    key.resize(without_zeros);
    key.append({lowest, key_of(Phase::Final), lowest, highest});
    return Version(std::move(key), std::string(text));
}

VersionParts VersionParts::of(const Version& version) {
    return *parse(version.to_string());
}

Version VersionParts::build() const {
    return {sort_key(*this), normal_text(*this)};
}

std::string VersionParts::key_above_post_releases() const {
    return key_through_phase(*this) + highest;
}

std::string incremented(std::string digits) {
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
        if (*digit != '9') {
            ++*digit;
            return digits;
        }
        *digit = '0';
    }
    return "1" + digits;
}

} // namespace rwheel::spec
