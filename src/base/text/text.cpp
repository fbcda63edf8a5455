#include "base/text/text.h"

#include "base/text/characters.h"

#include <simdjson.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <iterator>

namespace rwheel::base {
namespace {

constexpr std::string_view white_space = " \t\n\r\f\v";
constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// C0, C1, and those that reverse the order in which text is shown.
bool acts_on_terminal(std::uint32_t code_point) {
    const auto within = [&](std::uint32_t first, std::uint32_t last) {
        return code_point >= first && code_point <= last;
    };
    return (within(0, 0x1F) && code_point != '\t' && code_point != '\n') || within(0x7F, 0x9F) ||
           within(0x202A, 0x202E) || within(0x2066, 0x2069);
}

Result<std::string> decode_utf16(std::string_view bytes, std::size_t high_byte) {
    std::u16string units(bytes.size() / 2, u'\0');
    for (std::size_t i = 0; i < units.size(); ++i) {
        const auto byte = [&](std::size_t offset) { return static_cast<unsigned char>(bytes[(2 * i) + offset]); };
        units[i] = static_cast<char16_t>(byte(high_byte) << 8 | byte(1 - high_byte));
    }
    try {
        return utf8::utf16to8(units);
    } catch (const utf8::exception&) {
        return bad_input("the text is marked as UTF-16 but is damaged", "save it again as UTF-8");
    }
}

} // namespace

std::string_view trim(std::string_view text) {
    const auto first = text.find_first_not_of(white_space);
    if (first == std::string_view::npos) {
        return text.substr(text.size());
    }
    return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::string to_lower(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), lower);
    return result;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, lower, lower);
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (auto at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> fields;
    while (const auto parts = split_once(text, separator)) {
        fields.push_back(parts->first);
        text = parts->second;
    }
    fields.push_back(text);
    return fields;
}

std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
        words.push_back(text.substr(0, text.find_first_of(white_space)));
    }
    return words;
}

std::string_view take_line(std::string_view& text) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    return line.substr(0, line.find_last_not_of('\r') + 1);
}

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
        lines.emplace_back(text.begin(), end);
        text.remove_prefix(lines.back().size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    }
    return lines;
}

std::optional<std::pair<std::string_view, std::string_view>> split_once(std::string_view text, char separator) {
    const auto at = text.find(separator);
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    return std::pair{text.substr(0, at), text.substr(at + 1)};
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int radix) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, radix);
    if (error != std::errc{} || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return value;
}

std::string valid_utf8(std::string_view bytes) {
    if (simdjson::validate_utf8(bytes.data(), bytes.size())) {
        return std::string(bytes);
    }
    // The library throws on a sequence that the end of the input cuts short; one more byte makes it merely invalid.
    std::string text = utf8::replace_invalid(std::string(bytes) + '\n');
    text.pop_back();
    return text;
}

Result<std::string> decode_text(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        return decode_utf16(bytes.substr(2), bytes[0] == '\xFF' ? 1 : 0);
    }
    return valid_utf8(bytes.substr(utf8::starts_with_bom(bytes.begin(), bytes.end()) ? 3 : 0));
}

std::string encode_code_point(std::uint32_t code_point) {
    std::string text;
    try {
        utf8::append(static_cast<char32_t>(code_point), std::back_inserter(text));
    } catch (const utf8::invalid_code_point&) {
        text = replacement_character;
    }
    return text;
}

std::string printable(std::string_view text) {
    const std::string valid = valid_utf8(text);
    std::string result;
    for (auto next = valid.begin(); next != valid.end();) {
        const auto start = next;
        if (acts_on_terminal(utf8::unchecked::next(next))) {
            result += replacement_character;
        } else {
            result.append(start, next);
        }
    }
    return result;
}

} // namespace rwheel::base
