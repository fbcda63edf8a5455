#include "cli/settings/value.h"

#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::cli;

TEST_CASE("a cutoff is a time, a day or an age") {
    const auto cutoff = [](const char* text) { return parse_cutoff({text, "--exclude-newer"}, 1'000'000); };
    CHECK(cutoff("2026-03-01T12:00:00Z") == 1'772'366'400);
    CHECK(cutoff("2026-03-01T13:30:00.25+01:30") == 1'772'366'400);
    CHECK(cutoff("2026-03-01 07:00:00-0500") == 1'772'366'400);
    CHECK(cutoff("2026-03-01") == 1'772'409'599);
    CHECK(cutoff("7 days") == 1'000'000 - 7 * 86'400);
    CHECK(cutoff("P1W") == cutoff("168h"));
    for (const char* bad : {"yesterday", "2026-02-30", "01/03/2026", "7", "2026-03-01T12:00:00+1", "P1M"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(cutoff(bad), base::Error);
    }
}
