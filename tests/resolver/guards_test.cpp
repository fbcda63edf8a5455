#include "base/text/format.h"
#include "base/text/text.h"
#include "resolver/test_index.h"
#include "support/catch.h"

#include <random>

using namespace rwheel;
using namespace rwheel::resolver;

namespace {

test::TestIndex small_index() {
    return {{"lib", "1"},
            {"lib", "2"},
            {"lib", "3"},
            {"old", "1", {"lib<2"}},
            {"new", "1", {"lib>=3"}},
            {"either", "1", {"lib==1"}},
            {"either", "2", {"lib==3"}}};
}

/// `?` before a line lets it lose its limits or go, and `!` does so only after those.
Problem problem_with(const test::TestIndex& index, std::string_view lines) {
    Problem problem = index.problem({});
    for (const std::string_view word : base::split_words(lines)) {
        const Rank rank = word[0] == '?' ? Rank::Plugin : word[0] == '!' ? Rank::Cure : Rank::Must;
        Demand& added =
            problem.requirements.emplace_back(test::demand(std::string(word.substr(rank == Rank::Must ? 0 : 1))));
        added.strength = {rank, !added.specifier.empty(), true};
        added.id = problem.requirements.size();
    }
    return problem;
}

std::string conceded(const Resolution& resolution) {
    std::vector<std::string> lines;
    lines.reserve(resolution.concessions.size());
    for (const Concession& it : resolution.concessions) {
        lines.push_back(fmt::format("{} {}", it.is_loosened ? "loosened" : "dropped", it.edge.dependency.requirement));
    }
    return base::join(lines, ", ");
}

} // namespace

TEST_CASE("the weakest demand gives way, the later of equals, and no further than it must") {
    struct Row {
        const char* lines;
        const char* chosen;
        const char* conceded;
    };
    test::TestIndex index = small_index();
    for (const Row& row : std::vector<Row>{
             {"?lib==1 ?either", "either==1 lib==1", ""},
             {"?lib==1 ?lib==2", "lib==1", "loosened lib==2"},
             {"?lib==1 !lib==2", "lib==2", "loosened lib==1"},
             {"?old new", "lib==3 new==1", "dropped old"},
             {"?absent==1 ?lib==9", "lib==3", "dropped absent==1, loosened lib==9"},
             // The second has gone, so the third has no rival.
             {"?old ?new ?either==1", "either==1 lib==1 old==1", "dropped new"},
         }) {
        CAPTURE(row.lines);
        const Resolution resolution = index.resolve(problem_with(index, row.lines));
        CHECK(test::summary(resolution) == row.chosen);
        CHECK(conceded(resolution) == row.conceded);
    }
}

TEST_CASE("a concession's proof names its rivals, and no others") {
    test::TestIndex index = small_index();
    const Resolution resolution = index.resolve(problem_with(index, "lib ?lib>=1 ?old ?either ?new"));
    std::set<std::size_t> named;
    for (const Edge& edge : resolution.concessions.at(0).proof.edges()) {
        named.insert(edge.id);
    }
    CHECK(named == std::set<std::size_t>{0, 3, 5});
}

TEST_CASE("an installed package is replaced for a plug-in's line, but not broken") {
    test::TestIndex index = small_index();
    Problem problem = problem_with(index, "?new");
    problem.installed = {test::installed({"lib", "1"}), test::installed({"either", "1", {"lib==1"}})};
    CHECK(test::summary(index.resolve(problem)) == "either==2 lib==3 new==1");
    problem.installed.push_back(test::installed({"old", "1", {"lib<2"}}));
    CHECK(conceded(index.resolve(problem)) == "dropped new");
    problem.requirements.front().strength.rank = Rank::Cure;
    CHECK(index.resolve(problem).unmet.size() == 1);
}

TEST_CASE("a bound is lifted only where no solution keeps it") {
    test::TestIndex index = small_index();
    index.add({"app", "1", {"lib"}});
    for (const auto& [lines, chosen] :
         {std::pair("app either", "app==1 either==1 lib==1"), std::pair("app new", "app==1 lib==3 new==1"),
          std::pair("app ?new", "app==1 lib==3 new==1")}) {
        CAPTURE(lines);
        Problem problem = problem_with(index, lines);
        problem.bounds = {
            {*spec::PackageName::parse("app"), {}, *spec::Requirement::parse("lib<3"), false, "needs less"}};
        CHECK(test::summary(index.resolve(problem)) == chosen);
    }
}

TEST_CASE("one run keeps just the lines that adding them one by one would") {
    std::mt19937 random(28); // NOLINT(cert-msc32-c,cert-msc51-cpp): it is to be the same each time.
    const std::vector<std::string> words{"lib==1", "lib==2",    "lib>=2",    "old",
                                         "new",    "either==1", "either==2", "absent"};
    test::TestIndex index = small_index();
    for (int round = 0; round < 40; ++round) {
        std::string lines;
        std::string kept;
        std::vector<std::size_t> lost;
        for (std::size_t id = 1; id <= 5; ++id) {
            const std::string& word = words[random() % words.size()];
            lines += " ?" + word;
            try {
                index.resolve(problem_with(index, fmt::format("{} {}", kept, word)));
                kept += " " + word;
            } catch (const NoSolution&) {
                lost.push_back(id);
            }
        }
        CAPTURE(lines);
        Problem problem = problem_with(index, lines);
        std::ranges::for_each(problem.requirements, [](Demand& it) { it.strength.may_loosen = false; });
        std::vector<std::size_t> dropped;
        const Resolution resolution = index.resolve(problem);
        dropped.reserve(resolution.concessions.size());
        for (const Concession& it : resolution.concessions) {
            dropped.push_back(it.edge.id);
        }
        CHECK(dropped == lost);
    }
}
