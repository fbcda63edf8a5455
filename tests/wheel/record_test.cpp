#include "wheel/record.h"

#include "support/catch.h"

#include <random>

using namespace rwheel;
using wheel::RecordEntry;

TEST_CASE("RECORD is read as other tools write it") {
    const auto rows =
        wheel::parse_record("a.py,sha256=x,3\r\n\r\n\"b,\"\"c\"\".py\",,\nshort\n../bin/t,,many,more").value();
    CHECK(rows == std::vector<RecordEntry>{{"a.py", "sha256=x", 3}, {"b,\"c\".py"}, {"short"}, {"../bin/t"}});
}

TEST_CASE("a RECORD with an open quote names the row") {
    CHECK(test::contains(wheel::parse_record("a,,\n\"b,,\n").error().message(), "row 2"));
}

TEST_CASE("a row has the unpadded, URL-safe hash of its content") {
    CHECK(wheel::format_record({RecordEntry::of("empty", "")}) ==
          "empty,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n");
}

TEST_CASE("any path survives a RECORD") {
    std::mt19937 random(1);
    constexpr std::string_view alphabet = "a/ ,\"\r\n";
    std::vector<RecordEntry> rows(500);
    for (auto& row : rows) {
        for (auto length = 1 + random() % 6; length > 0; --length) {
            row.path += alphabet[random() % alphabet.size()];
        }
        row.size = random();
    }
    CHECK(wheel::parse_record(wheel::format_record(rows)).value() == rows);
}
