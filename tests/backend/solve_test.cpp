#include "backend/relax.h"
#include "backend/solve/solve.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "resolver/test_index.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::backend;

namespace {

/// `?` before a line lets it lose its limits or go, and `!` does so only after those.
Goal goal_of(std::string_view lines) {
    Goal goal;
    for (const std::string_view word : base::split_words(lines)) {
        const Rank rank = word[0] == '?' ? Rank::Plugin : word[0] == '!' ? Rank::Cure : Rank::Must;
        Demand& added =
            goal.requirements.emplace_back(test::demand(std::string(word.substr(rank == Rank::Must ? 0 : 1))));
        added.strength = {rank, !added.specifier.empty(), true};
    }
    return goal;
}

/// On a machine with no GPU, from that index alone.
Solution solved(test::TestIndex& index, const Goal& goal) {
    base::Reporter silent;
    const base::TempDirectory cache = test::scratch_directory();
    index::Client client({.cache_directory = cache.path(), .offline = true}, silent);
    const gpu::Machine machine;
    const env::Installed installed;
    const env::State state;
    Options options;
    options.index_url = index.location().url();
    return solve(goal, options, {index.target, installed, state},
                 {catalogue::Catalogue::builtin(), client, index, [&](bool) -> const gpu::Machine& { return machine; },
                  silent, [](const auto&) {}});
}

} // namespace

TEST_CASE("a goal is solved on one torch, with one variant of each group and extensions that fit") {
    test::TestIndex index{{"torch", "2.8.0"},
                          {"torch", "2.9.0"},
                          {"torchvision", "0.23.0", {"torch"}},
                          {"torchvision", "0.24.0", {"torch"}},
                          {"torchcodec", "0.7.0"},
                          {"torchcodec", "0.9.1"},
                          {"speech", "1", {"torch"}},
                          {"speech", "2", {"torch==2.8.0"}},
                          {"opencv-python", "4.11"},
                          {"opencv-contrib-python", "4.11"},
                          {"kernels", "1+cu128torch2.8", {"torch"}},
                          {"kernels", "1+cu128torch2.9", {"torch"}}};
    for (const auto& [lines, chosen] : std::vector<std::pair<const char*, const char*>>{
             {"torchvision", "torch==2.9.0 torchvision==0.24.0"},
             {"torch==2.8.0 torchvision", "torch==2.8.0 torchvision==0.23.0"},
             {"torch==2.8.0 torchcodec>=0.5", "torch==2.8.0 torchcodec==0.7.0"},
             {"torch==2.8.0 torchcodec>=0.9", "torch==2.8.0 torchcodec==0.9.1"},
             {"torch speech", "speech==2 torch==2.8.0"},
             {"torch==2.9.0 speech", "speech==1 torch==2.9.0"},
             {"opencv-python opencv-contrib-python", "opencv-contrib-python==4.11"},
             {"torch==2.8.0 kernels", "kernels==1+cu128torch2.8 torch==2.8.0"},
             {"torch==2.9.0 ?torch==2.8.0 ?speech==2", "speech==1 torch==2.9.0"},
             {"?torch==2.9.0 !speech==2", "speech==2 torch==2.8.0"},
         }) {
        CAPTURE(lines);
        CHECK(test::summary(solved(index, goal_of(lines)).resolution) == chosen);
    }
}

TEST_CASE("what the resolver cannot weigh gives way to a proof, and is taken back if that was in vain") {
    test::TestIndex index{{"a", "1"}, {"a", "2"}, {"b", "1", {"a==2"}}, {"c", "1", {"broken"}}, {"broken", "1"}};
    const auto left_of = [&](std::string_view lines) {
        const Goal goal = goal_of(lines);
        const Solution solution = relax(
            goal, [](const resolver::Demand&) { return true; },
            [&](const Goal& left) {
                resolver::Problem problem = index.problem({});
                static_cast<resolver::Goal&>(problem) = static_cast<const resolver::Goal&>(left);
                Solution found{index.resolve(problem)};
                if (found.resolution.find(*spec::PackageName::parse("broken")) != nullptr) {
                    base::Error error = base::bad_input("it does not build");
                    error.culprits = {"broken"};
                    throw base::Error(error);
                }
                return found;
            });
        return base::join(after_concessions(goal, solution.resolution.concessions).requirements, " ");
    };
    CHECK(left_of("?a==1 ?b") == "a b");
    CHECK(left_of("!a==1 ?b") == "a==1");
    CHECK(left_of("?a==1 ?a==2 ?a==2") == "a==1 a a");
    CHECK(left_of("?a==1 ?a==2 b") == "a a==2 b");
    CHECK(left_of("?c a") == "a");
    CHECK_THROWS_WITH(left_of("c ?a"), "it does not build");
    CHECK_THROWS_AS(left_of("a==1 b ?c"), resolver::NoSolution);
}
