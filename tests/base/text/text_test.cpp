#include "base/text/text.h"

#include "base/text/format.h"
#include "support/catch.h"

using namespace rwheel;
using namespace std::string_literals;

TEST_CASE("a file reads the same however it was saved") {
    const std::string text = "é=1\n";
    CHECK(base::decode_text(text).value() == text);
    CHECK(base::decode_text("\xEF\xBB\xBF" + text).value() == text);
    CHECK(base::decode_text("\xFF\xFE\xE9\0=\0\x31\0\n\0"s).value() == text);
    CHECK(base::decode_text("\xFE\xFF\0\xE9\0=\0\x31\0\n"s).value() == text);
}

TEST_CASE("bytes of a legacy code page are replaced and take nothing with them") {
    CHECK(base::decode_text("# caf\xE9\nsix").value() == "# caf\uFFFD\nsix");
    CHECK(base::decode_text("six # caf\xE9").value() == "six # caf\uFFFD");
    CHECK_FALSE(base::decode_text("\xFF\xFE\0\xD8"s));
}

TEST_CASE("control characters never reach a terminal") {
    CHECK(base::printable("a\x1B[2Jb\r\xC2\x9B\tc\né") == "a\uFFFD[2Jb\uFFFD\uFFFD\tc\né");
    CHECK(base::printable("\x9B" + base::encode_code_point(0x202E)) == "\uFFFD\uFFFD");
}

TEST_CASE("text splits into lines, words and fields") {
    CHECK(base::join(base::split_lines("a\r\nb\rc\n\nd\n"), "|") == "a|b|c||d");
    CHECK(base::join(base::split_words("  a\tb \n c "), "|") == "a|b|c");
    CHECK(base::join(base::split(",a,,b", ','), "|") == "|a||b");
    CHECK(base::replace_all("aXXbXX", "XX", "X") == "aXbX");
}

TEST_CASE("a number must be all of the text") {
    CHECK(base::parse_unsigned("7f", 16) == 127U);
    for (const char* bad : {"", "1 ", "-1", "18446744073709551616"}) {
        CAPTURE(bad);
        CHECK_FALSE(base::parse_unsigned(bad));
    }
}

TEST_CASE("amounts are written for people") {
    CHECK(base::format_bytes(1023) == "1023 B");
    CHECK(base::format_bytes(191794682) == "182.9 MiB");
    CHECK(base::format_duration(0.0312) == "31ms");
    CHECK(base::format_duration(185) == "3m 05s");
}
