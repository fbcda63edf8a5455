#pragma once

#include "base/text/characters.h"

#include <string_view>

/// The packaging standards speak of ASCII only, whatever the locale.
namespace rwheel::spec {

using base::is_alphanumeric;
using base::is_digit;

/// What may stand between the parts of a name or version.
constexpr bool is_separator(char c) {
    return c == '-' || c == '_' || c == '.';
}

constexpr bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

constexpr bool is_quote(char c) {
    return c == '"' || c == '\'';
}

/// Without the pair of quotes around it, if it has one.
constexpr std::string_view without_quotes(std::string_view text) {
    const bool quoted = text.size() > 1 && is_quote(text.front()) && text.back() == text.front();
    return quoted ? text.substr(1, text.size() - 2) : text;
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

/// Also removes Unicode's spaces, as Python does; text copied from a web page often has them.
std::string_view trim_unicode(std::string_view text);

} // namespace rwheel::spec
