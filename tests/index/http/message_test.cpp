#include "index/http/message.h"

#include "support/catch.h"

using namespace rwheel::index;

TEST_CASE("a response is fresh only for as long as its server says") {
    const auto fresh_until = [](decltype(Response::headers) headers) {
        return Response{.headers = std::move(headers)}.fresh_until(1000);
    };
    CHECK(fresh_until({}) == 0);
    CHECK(fresh_until({{"cache-control", "public, Max-Age=600, must-revalidate"}, {"age", "100"}}) == 1500);
    CHECK(fresh_until({{"cache-control", "max-age=600,no-cache"}}) == 0);
    CHECK(fresh_until({{"cache-control", "no-store, max-age=600"}}) == 0);
    CHECK(fresh_until({{"cache-control", "s-maxage=600"}}) == 0);
    CHECK(fresh_until({{"date", "Fri, 25 Dec 2026 10:00:00 GMT"}, {"expires", "Fri, 25 Dec 2026 10:01:00 GMT"}}) ==
          1060);
}

TEST_CASE("only a sound Content-Range is believed") {
    const auto partial = [](const char* range) {
        return Response{.status = 206, .headers = {{"content-range", range}}};
    };
    CHECK(partial("bytes 5-9/10").range()->end == 10);
    CHECK(partial("bytes 5-9/10").file_size() == 10);
    for (const auto* range : {"", "bytes 5-10/10", "bytes 6-5/10", "bytes 0-5/*", "bytes */10"}) {
        CAPTURE(range);
        CHECK_FALSE(partial(range).range());
    }
}

TEST_CASE("Retry-After is a number of seconds or a date") {
    CHECK(Response{.headers = {{"retry-after", "7"}}}.retry_after(0) == 7);
    CHECK(Response{.headers = {{"retry-after", "Thu, 01 Jan 1970 00:01:00 GMT"}}}.retry_after(20) == 40);
    CHECK_FALSE(Response{}.retry_after(0));
}
