#include "base/os/system.h"

#include "support/catch.h"

using namespace rwheel;

TEST_CASE("a time is written in UTC, with every field padded") {
    CHECK(base::format_time(0) == "1970-01-01T00:00:00Z");
    CHECK(base::format_time(1'772'366'405) == "2026-03-01T12:00:05Z");
}
