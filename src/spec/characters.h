#pragma once

#include "base/characters.h"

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

/// Also removes Unicode's spaces, as Python does; text copied from a web page often has them.
std::string_view trim_unicode(std::string_view text);

} // namespace rwheel::spec
