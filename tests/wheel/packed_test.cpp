#include "wheel/packed.h"

#include "support/catch.h"

using namespace rwheel;

namespace {

std::string sample() {
    wheel::PackedWriter out;
    out.number(1ULL << 63);
    out.signed_number(-5);
    out.text(std::string_view("a\0b", 3));
    out.hash({"md5", "00"});
    return std::move(out).finish();
}

} // namespace

TEST_CASE("packed values read back") {
    const auto bytes = sample();
    auto in = wheel::PackedReader::open(bytes).value();
    CHECK(in.number() == (1ULL << 63));
    CHECK(in.signed_number() == -5);
    CHECK(in.text() == std::string_view("a\0b", 3));
    CHECK(in.hash() == spec::FileHash{"md5", "00"});
    CHECK(in.text().empty());
}

TEST_CASE("a packed file that is cut or changed anywhere reads as absent") {
    const auto bytes = sample();
    for (std::size_t place = 0; place < bytes.size(); ++place) {
        CAPTURE(place);
        auto changed = bytes;
        changed[place] = static_cast<char>(~changed[place]);
        CHECK_FALSE(wheel::PackedReader::open(changed));
        CHECK_FALSE(wheel::PackedReader::open(std::string_view(bytes).substr(0, place)));
    }
}
