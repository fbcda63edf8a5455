#include "index/http/mirrors.h"

#include "support/catch.h"

using namespace rwheel::index;

namespace {

const Mirrors mirrors({*Mirror::parse("https://a.org=http://me:pw@m/a"),
                       *Mirror::parse("https://a.org/whl/cpu/=file:///srv/cpu"),
                       *Mirror::parse("https://pypi.org/simple=http://m/pypi/simple")});

std::string follow(std::string_view page, std::string_view link) {
    return mirrors.follow(mirrors.address_of(page), link).value();
}

} // namespace

TEST_CASE("the longest matching mirror is asked") {
    CHECK(mirrors.address_of("https://a.org/whl/x").requested == "http://m/a/whl/x");
    CHECK(mirrors.address_of("https://a.org/whl/cpu/x").requested == "file:///srv/cpu/x");
    CHECK(mirrors.address_of("https://a.org.example/x").requested == "https://a.org.example/x");
}

TEST_CASE("links on a mirror's pages keep their original URL, however they are written") {
    for (const auto* link :
         {"../f.whl", "/whl/f.whl", "https://a.org/whl/f.whl", "/a/whl/f.whl", "http://m/a/whl/f.whl"}) {
        CAPTURE(link);
        CHECK(follow("https://a.org/whl/torch/", link) == "https://a.org/whl/f.whl");
    }
}

TEST_CASE("a link that only the mirror can serve stays the mirror's") {
    CHECK(follow("https://pypi.org/simple/six/", "../../files/f.whl") == "http://m/pypi/files/f.whl");
}

TEST_CASE("a mirror is two URLs") {
    CHECK_FALSE(Mirror::parse("https://a.org/"));
    CHECK_FALSE(Mirror::parse("a.org=b.org"));
}
