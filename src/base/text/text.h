#pragma once

#include "base/result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Text is UTF-8 everywhere. Letter case and white space here mean ASCII's.
namespace rwheel::base {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Keeps empty fields, so there is always one more field than separators.
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);
/// Lines without their LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);
/// Takes the first line off `text`, and returns it without its LF or CRLF.
std::string_view take_line(std::string_view& text);
/// What stands before and after the first `separator`, if there is one.
std::optional<std::pair<std::string_view, std::string_view>> split_once(std::string_view text, char separator);

/// The number that is all of `text`.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int radix = 10);

/// `bytes` with U+FFFD in place of what is not UTF-8.
std::string valid_utf8(std::string_view bytes);
/// The text of a file as an editor or shell saved it: UTF-8, or what its byte order mark says. Bytes that are not
/// valid become U+FFFD, so that a comment in a legacy code page does no harm.
Result<std::string> decode_text(std::string_view bytes);
/// One code point as UTF-8; U+FFFD if it is not one.
std::string encode_code_point(std::uint32_t code_point);
/// `text` made safe for a terminal: control characters other than tab and line feed become U+FFFD.
std::string printable(std::string_view text);

} // namespace rwheel::base
