#pragma once

#include <string_view>

/// The packaging standards speak of ASCII only, whatever the locale.
namespace rwheel::spec {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr char lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr bool is_letter(char c) {
    return lower(c) >= 'a' && lower(c) <= 'z';
}

constexpr bool is_alphanumeric(char c) {
    return is_digit(c) || is_letter(c);
}

/// What may stand between the parts of a name or version.
constexpr bool is_separator(char c) {
    return c == '-' || c == '_' || c == '.';
}

constexpr bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/// Also removes Unicode's spaces, as Python does; text copied from a web page often has them.
std::string_view trim_unicode(std::string_view text);

} // namespace rwheel::spec
