#include "cli/output/progress.h"

#include "support/catch.h"

using namespace rwheel::cli;

TEST_CASE("a resumed download's speed counts only new bytes, and its line fits any width") {
    constexpr std::uint64_t mebibyte = 1U << 20U;
    const Progress::Time start;
    Progress progress("torch 2.13.0+rocm7.2", 900 * mebibyte, start);
    progress.advance(920 * mebibyte, 1000 * mebibyte, start + std::chrono::seconds(2));

    const std::string line = progress.line(100, false);
    CHECK(line.find("10.0 MiB/s 8s left") != std::string::npos);
    for (std::size_t width = 2; width < 200; ++width) {
        const std::string fitted = progress.line(width, false);
        CHECK(first_columns(fitted, width - 1) == fitted);
    }
}
