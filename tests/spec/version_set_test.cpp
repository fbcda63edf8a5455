#include "spec/specifier.h"
#include "support/catch.h"

#include <random>

using namespace rwheel::spec;

namespace {

VersionSet set_of(const std::string& text) {
    return SpecifierSet::parse(text)->to_set();
}

} // namespace

TEST_CASE("set operations agree with membership") {
    const std::vector<std::string> texts{"0.dev0", "1.0a1",    "1.0", "1.0+cpu", "1.0.post1",
                                         "1.0.1",  "1.1.dev1", "2",   "251",     "1!0"};
    const std::vector<std::string> operators{"==", "!=", "<", "<=", ">", ">="};
    std::mt19937 random(7);
    const auto random_clause = [&] {
        const auto clause = Specifier::parse(operators[random() % operators.size()] + texts[random() % texts.size()]);
        return clause ? clause->to_set() : set_of("==1.*");
    };
    for (int round = 0; round < 300; ++round) {
        const VersionSet a =
            random_clause().intersection(random_clause()).union_with(random_clause().without(random_clause()));
        const VersionSet b = random_clause().intersection(random_clause());
        CAPTURE(a.to_string(), b.to_string());
        for (const std::string& text : texts) {
            const Version version = *Version::parse(text);
            REQUIRE(a.intersection(b).contains(version) == (a.contains(version) && b.contains(version)));
            REQUIRE(a.union_with(b).contains(version) == (a.contains(version) || b.contains(version)));
            REQUIRE(a.complement().contains(version) != a.contains(version));
        }
        REQUIRE(a.is_subset_of(b) == a.without(b).empty());
        REQUIRE(a.is_disjoint_from(b) == a.intersection(b).empty());
    }
}

TEST_CASE("sets print without their inner bounds") {
    for (const std::string text : {">=1.0,<2.0", "==1.5", "!=1.5", ">1,!=1.5,<=2", "==1.*", "==1.0+cpu"}) {
        CHECK(set_of(text).to_string() == text);
    }
    CHECK(set_of("~=1.4.2").to_string() == ">=1.4.2,<1.5");
    CHECK(set_of("==1").union_with(set_of(">=3")).to_string() == "==1 | >=3");
}

TEST_CASE("numbers have no limit") {
    const std::vector<std::string> ascending{
        "1.250", "1.251", "1.999", "1.1000", "1.20260101", "1." + std::string(300, '9'), "2"};
    for (std::size_t i = 1; i < ascending.size(); ++i) {
        CHECK((*Version::parse(ascending[i - 1]) < *Version::parse(ascending[i])));
    }
}

TEST_CASE("the slips in old releases' specifiers are read as they were meant") {
    const std::vector<std::pair<std::string, std::string>> rows{{">=3.6.*", ">=3.6"},
                                                                {">= '2.7'", ">=2.7"},
                                                                {">=2.7 !=3.0*", ">=2.7,!=3.0.*"},
                                                                {">=7.2<8", ">=7.2,<8"},
                                                                {"!=~5.0", "!=5.0.*"}};
    for (const auto& [text, meant] : rows) {
        CHECK_FALSE(SpecifierSet::parse(text));
        CHECK(SpecifierSet::parse_leniently(text)->to_string() == meant);
    }
    CHECK_FALSE(SpecifierSet::parse_leniently("three"));
}

TEST_CASE("a set widens to one side") {
    const auto set = [](const char* text) { return SpecifierSet::parse(text)->to_set(); };
    CHECK((set(">=1,!=2,<3").up_to_highest() == set("<3")));
    CHECK((set(">=1,!=2,<3").from_lowest() == set(">=1")));
    CHECK((set(">=1,!=2").up_to_highest() == VersionSet::all()));
    CHECK(VersionSet().up_to_highest().empty());
}
