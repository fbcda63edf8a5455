#include "ops/repair/bisection.h"

#include "support/catch.h"

#include <random>

using namespace rwheel;
using ops::Bisection;

namespace {

std::vector<spec::Version> random_history(std::mt19937& random) {
    std::vector<spec::Version> versions;
    std::uint64_t major = 0;
    std::uint64_t minor = 1;
    std::uint64_t patch = 0;
    for (auto count = 2 + (random() % 150); count > 0; --count) {
        versions.push_back(spec::Version::from_release({major, minor, patch}));
        const auto step = random() % 40;
        major += step == 0 ? 1 : 0;
        minor = step == 0 ? 0 : minor + (step < 14 ? 1 : 0);
        patch = step < 14 ? 0 : patch + 1;
    }
    return versions;
}

/// The number of trials. Those from `first` to `last` work.
std::size_t search(Bisection& bisection, std::size_t first, std::size_t last) {
    std::vector<std::size_t> tried;
    while (const auto place = bisection.next()) {
        REQUIRE(std::ranges::count(tried, *place) == 0);
        tried.push_back(*place);
        bisection.record(*place,
                         first <= *place && *place <= last ? Bisection::Outcome::Works : Bisection::Outcome::Fails);
    }
    return tried.size();
}

} // namespace

TEST_CASE("from a start that works, the newest version that works is found in few trials") {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        const std::vector<spec::Version> versions = random_history(random);
        const std::size_t last = random() % (versions.size() - 1);
        const std::size_t start = random() % (last + 1);
        Bisection bisection(versions, {.current = versions.size() - 1, .start = start, .trusts_start = round % 2 == 0});
        CAPTURE(round);
        CHECK(search(bisection, start, last) <= 16);
        CHECK(bisection.best() == last);
    }
}

TEST_CASE("without a date, a break is found wherever all before it works") {
    std::mt19937 random(2);
    for (int round = 0; round < 2000; ++round) {
        const std::vector<spec::Version> versions = random_history(random);
        const std::size_t last = random() % (versions.size() - 1);
        Bisection bisection(versions, {.current = versions.size() - 1, .patience = 10});
        CAPTURE(round);
        CHECK(search(bisection, 0, last) <= 22);
        CHECK(bisection.best() == last);
    }
}

TEST_CASE("a search with no cure ends when its patience does") {
    std::mt19937 random(3);
    for (int round = 0; round < 500; ++round) {
        const std::vector<spec::Version> versions = random_history(random);
        Bisection bisection(versions, {.current = random() % versions.size(), .patience = 5});
        CHECK(search(bisection, 1, 0) <= 6);
        CHECK_FALSE(bisection.best());
    }
}

TEST_CASE("versions that no solution has do not hide those beyond them") {
    std::mt19937 random(4);
    for (int round = 0; round < 1000; ++round) {
        const std::vector<spec::Version> versions = random_history(random);
        const std::size_t last = random() % (versions.size() - 1);
        std::vector<bool> is_available;
        std::generate_n(std::back_inserter(is_available), versions.size(), [&] { return random() % 2 == 0; });
        is_available[last] = true;
        Bisection bisection(versions,
                            {.current = versions.size() - 1, .start = random() % (last + 1), .trusts_start = true});
        while (const auto place = bisection.next()) {
            using enum Bisection::Outcome;
            bisection.record(*place, !is_available[*place] ? Unavailable : *place <= last ? Works : Fails);
        }
        CAPTURE(round);
        CHECK(bisection.best() == last);
    }
}
