#include "base/text.h"

#include "base/format.h"
#include "base/json.h"
#include "base/url_text.h"
#include "support/catch.h"

using namespace rwheel;
using namespace std::string_literals;
using base::Json;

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

TEST_CASE("credentials are taken out of every URL in a text") {
    CHECK(base::without_credentials("https://me:p@ss@a.test/x@1 and http://token@b.test") ==
          "https://a.test/x@1 and http://b.test");
    CHECK(base::without_credentials("git+ssh://git@a.test/r.git@v1") == "git+ssh://git@a.test/r.git@v1");
    CHECK(base::without_credentials("https://me:p/s#s@a.test/r@v1") == "https://a.test/r@v1");
    for (const std::string url : {"http://[::1]:80/r@v1", "http://a.test:80/r@v1", "file://C:/r@v1"}) {
        CHECK(base::without_credentials(url) == url);
    }
}

TEST_CASE("a path survives being a file URL") {
    const base::Path path = base::absolute_path(base::to_path("my wheels/é#1/torch-2+cpu%20.whl"));
    CHECK(base::file_url_path(base::file_url(path) + "#sha256=00") == path);
    CHECK_FALSE(base::file_url_path("https://a.test/x"));
    CHECK_FALSE(base::looks_like_url("C://wheels"));
}

TEST_CASE("a URL's file name is decoded and has no query") {
    CHECK(base::url_filename("https://a.test/torch-2%2Bcpu.whl?to=a/b#x") == "torch-2+cpu.whl");
    CHECK(base::percent_decode("100%zz%4%41") == "100%zz%4A");
}

TEST_CASE("JSON is written as it was read") {
    const std::string text = R"({"z":[1,-2.5,true,null],"a":"é \"q\" \\ \n\u001b","e":{},"l":[]})";
    const Json value = Json::parse(text).value();
    CHECK(value.dump() == text);
    CHECK(Json::parse(value.dump_indented())->dump() == text);
    CHECK_FALSE(Json::parse(text.substr(0, 20)));
    CHECK(Json::parse(Json("a\xFF").dump())->text() == "a\uFFFD");
}

TEST_CASE("missing JSON members and other types read as empty") {
    Json value = Json::Object{{"count", 3}};
    value.set("count", 4);
    CHECK(value["count"].integer() == 4);
    CHECK(value["count"].text().empty());
    CHECK(value["absent"]["deeper"].items().empty());
}
