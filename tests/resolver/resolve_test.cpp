#include "base/text/format.h"
#include "resolver/test_index.h"
#include "support/catch.h"

#include <algorithm>
#include <random>

using namespace rwheel;
using namespace rwheel::resolver;
using test::demand;
using test::installed;
using test::summary;
using test::TestIndex;

namespace {

spec::PackageName name(const std::string& text) {
    return *spec::PackageName::parse(text);
}

std::string reasons_for(const Resolution& resolution, const std::string& package) {
    std::vector<std::string> lines;
    for (const PassedOver& group : resolution.find(name(package))->passed_over) {
        lines.push_back(base::join(group.versions, " ") + ": " + group.reason);
    }
    return base::join(lines, "\n");
}

} // namespace

TEST_CASE("extras, their own extras and cycles") {
    TestIndex index{
        {"a", "1", {"a[x] ; extra == 'all'", "b ; extra == 'x'", "c ; extra == 'y'", "c ; os_name == 'nt'"}},
        {"b", "1", {"a"}},
        {"c", "1"}};
    const Resolution resolution = index.resolve(index.problem({"a[all,typo]"}));
    CHECK(summary(resolution) == "a==1 b==1");
    CHECK(base::join(resolution.packages[0].extras, ",") == "all,typo,x");
    CHECK(base::join(resolution.packages[1].edges, "|") == "a[x] 1 requires b");
    CHECK(resolution.warnings == std::vector<std::string>{"a 1 has no extra named `typo`"});
}

TEST_CASE("constraints bind only what is needed, overrides replace, and --no-deps stops") {
    TestIndex index{{"a", "1", {"b<3"}}, {"b", "1"}, {"b", "2"}, {"b", "3"}};
    Problem problem = index.problem({"a"});
    problem.constraints = {demand("b<2"), demand("absent==1"), demand("a>5 ; os_name == 'nt'")};
    CHECK(summary(index.resolve(problem)) == "a==1 b==1");
    problem.constraints.clear();
    problem.overrides = {demand("b>=3")};
    CHECK(summary(index.resolve(problem)) == "a==1 b==3");
    problem.overrides = {demand("b ; os_name == 'nt'")};
    CHECK(summary(index.resolve(problem)) == "a==1");
    problem = index.problem({"a"});
    problem.no_dependencies = true;
    CHECK(summary(index.resolve(problem)) == "a==1");
}

TEST_CASE("what is installed and fits is kept without asking an index") {
    TestIndex index{{"a", "2", {"b"}}, {"b", "2"}};
    Problem problem = index.problem({"a"});
    problem.installed = {installed({"a", "1", {"b"}}), installed({"b", "1"})};
    SECTION("even if none can be reached") {
        problem.indexes.locations = {*index::Location::simple("https://example.invalid/simple")};
        CHECK(summary(index.resolve(problem)) == "a==1(kept) b==1(kept)");
    }
    SECTION("and an upgrade touches only what is named") {
        problem.upgrade_requested = true;
        CHECK(summary(index.resolve(problem)) == "a==2 b==1(kept)");
    }
    SECTION("unless it is to be reinstalled") {
        problem.reinstall.names = {name("a"), name("b")};
        CHECK(summary(index.resolve(problem)) == "a==2 b==2");
    }
}

TEST_CASE("installing one package breaks another only if there is no other way") {
    TestIndex index{{"new", "1", {"lib"}}, {"new", "2", {"lib>=2"}}, {"lib", "1"}, {"lib", "2"}, {"old", "0.1"}};
    Problem problem = index.problem({"new"});
    problem.installed = {installed({"old", "1", {"lib<2", "missing"}}), installed({"lib", "1"})};

    Resolution resolution = index.resolve(problem);
    CHECK(summary(resolution) == "lib==1(kept) new==1");
    CHECK(resolution.notes ==
          std::vector<std::string>{"chose new 1 and not 2, to keep what is installed working: old 1 requires lib<2"});

    problem.requirements = {demand("new==2")};
    resolution = index.resolve(problem);
    CHECK(summary(resolution) == "lib==2 new==2");

    CHECK(resolution.warnings == std::vector<std::string>{"old 1 requires lib<2, but lib will be 2"});

    index.add({"old", "2", {"lib"}});
    resolution = index.resolve(problem);
    CHECK(summary(resolution) == "lib==2 new==2 old==2");
    CHECK(resolution.warnings.empty());
}

TEST_CASE("a companion follows its package back to an older version") {
    TestIndex index{{"core", "1"}, {"core", "2"}, {"plugin", "1", {"core==1"}}, {"plugin", "2", {"core==2"}}};
    Problem problem = index.problem({"core==1"});
    problem.installed = {installed({"core", "2"}), installed({"plugin", "2", {"core==2"}})};
    CHECK(summary(index.resolve(problem)) == "core==1 plugin==1");
}

TEST_CASE("the index strategies") {
    TestIndex first{{"a", "1"}};
    const TestIndex second{{"a", "2"}, {"a", "3"}};
    const auto with = [&](IndexStrategy strategy, const std::string& requirement) {
        Problem problem = first.problem({requirement});
        problem.indexes = {{first.location(), second.location()}, strategy};
        return summary(first.resolve(problem));
    };
    CHECK(with(IndexStrategy::FirstIndex, "a") == "a==1");
    CHECK(
        test::contains(test::error_from([&] { with(IndexStrategy::FirstIndex, "a>1"); }).hint(), "unsafe-best-match"));
    CHECK(with(IndexStrategy::UnsafeFirstMatch, "a") == "a==1");
    CHECK(with(IndexStrategy::UnsafeFirstMatch, "a>1") == "a==3");
    CHECK(with(IndexStrategy::UnsafeBestMatch, "a") == "a==3");

    Problem problem = first.problem({"a"});
    problem.indexes = {.locations = {second.location()}, .wheelhouses = {first.location()}};
    CHECK(summary(first.resolve(problem)) == "a==3");
    problem.indexes = {{*index::Location::simple("https://example.invalid/simple"), second.location()}};
    CHECK(test::error_from([&] { first.resolve(problem); }).kind() == base::ErrorKind::Network);
}

TEST_CASE("a dependency's URL is used only with the version that names it") {
    TestIndex index{{"lib", "1"}, {"lib", "3"}, {"a", "1", {"lib"}}};
    index.add({"a", "2", {"lib @ " + index.add_archive({"lib", "2"})}});
    CHECK(summary(index.resolve(index.problem({"lib", "a"}))) == "a==2 lib==2");
    CHECK(summary(index.resolve(index.problem({"a", "lib>2"}))) == "a==1 lib==3");
    index.add({"a", "3", {"lib @ " + index.add_archive({"lib", "2.5"}), "absent"}});
    CHECK(summary(index.resolve(index.problem({"a!=2"}))) == "a==1 lib==3");
}

TEST_CASE("a package that keeps being ruled out is decided before its culprit") {
    TestIndex index{{"a", "1"}, {"a", "2"}, {"b", "0.1"}};
    for (int minor = 0; minor < 8; ++minor) {
        index.add({"b", fmt::format("1.{}", minor), {fmt::format("a<1.{}", minor + 1)}});
    }
    CHECK(summary(index.resolve(index.problem({"a", "b"}))) == "a==1 b==1.7");
}

TEST_CASE("the resolution says why each newer version was passed over") {
    TestIndex index{{"a", "1"},
                    {"a", "2", {"b>1"}},
                    {"a", "3", {}, ">=3.13"},
                    {"a", "4", {}, "", {"py3-none-win32"}},
                    {"a", "5rc1"},
                    {"a", "6"},
                    {"a", "7"},
                    {"b", "1", {"a<6"}}};
    CHECK_THAT(
        reasons_for(index.resolve(index.problem({"b", "a"})), "a"),
        Catch::StartsWith("7 6: b 1 requires a<6\n5rc1: it is a pre-release\n4: it has no wheel for CPython 3.12 on "
                          "x86_64-manylinux_2_28\n"
                          "3: it needs Python >=3.13, and this is 3.12.0\n2: it requires b>1, but there is none in "));
}

TEST_CASE("a failure is a short proof, however many versions were tried") {
    TestIndex index{{"other", "1", {"core<1"}}, {"core", "0.9"}};
    for (int minor = 0; minor < 60; ++minor) {
        index.add({"client", fmt::format("1.{}", minor), {fmt::format("core==1.{}", minor)}});
        index.add({"core", fmt::format("1.{}", minor)});
    }
    const auto error = test::error_from([&] { index.resolve(index.problem({"client", "other"})); });
    CHECK(error.message() ==
          "cannot install client and other together\n"
          "  because you require client\n"
          "  and every version of client requires some core, from `==1.0` in 1.0 to `==1.59` in 1.59\n"
          "  and you require other\n"
          "  and other 1, the only version, requires core<1\n"
          "  but no version of core meets both");
}

TEST_CASE("a policy steers the choice, and its reasons reach the proof") {
    struct Pairing : Policy {
        [[nodiscard]] std::optional<std::string> objection(const spec::PackageName&, const spec::Version& version,
                                                           const index::File*) const override {
            return version.local() == "cuda" ? std::optional<std::string>("is built for another GPU") : std::nullopt;
        }
        [[nodiscard]] std::optional<std::string> amend(const spec::CoreMetadata& metadata,
                                                       std::vector<Dependency>& dependencies) const override {
            if (metadata.name.is("core")) {
                dependencies.push_back({*spec::Requirement::parse("core[device]"), "it needs kernels"});
                dependencies.push_back({*spec::Requirement::parse("audio==1"), "they are built together", true});
            }
            return std::nullopt;
        }
    };
    TestIndex index{{"core", "1", {"kernels ; extra == 'device'"}},
                    {"core", "2+cuda"},
                    {"kernels", "1"},
                    {"audio", "1"},
                    {"audio", "2"}};
    CHECK(summary(index.resolve(index.problem({"core"}), Pairing())) == "core==1 kernels==1");
    CHECK(summary(index.resolve(index.problem({"audio", "core"}), Pairing())) == "audio==1 core==1 kernels==1");
    const std::string proof =
        test::error_from([&] { index.resolve(index.problem({"core", "audio==2"}), Pairing()); }).message();
    CAPTURE(proof);
    CHECK(test::contains(proof, "core 2+cuda is built for another GPU"));
    CHECK(test::contains(proof, "core 1 works only with audio==1 (they are built together)"));
}

TEST_CASE("on random indexes with extras, resolve agrees with brute force") {
    constexpr unsigned packages = 4;
    constexpr unsigned versions = 3;
    struct Need {
        unsigned package;
        unsigned allowed;
        bool wants_extra;
        bool under_extra;

        [[nodiscard]] std::string to_string() const {
            std::string text = fmt::format("p{}{}>0", package, wants_extra ? "[x]" : "");
            for (unsigned version = 1; version <= versions; ++version) {
                text += (allowed >> version & 1U) != 0 ? "" : fmt::format(",!={}", version);
            }
            return text + (under_extra ? " ; extra == 'x'" : "");
        }
    };
    for (unsigned seed = 0; seed < 120; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
        const auto random_need = [&](bool under_extra) {
            const unsigned package = below(packages);
            const unsigned some_versions = below(8);
            return Need{package, (some_versions | below(8)) * 2, below(3) == 0, under_extra};
        };
        TestIndex index;
        std::map<std::pair<unsigned, unsigned>, std::vector<Need>> needs;
        for (unsigned i = 0; i < packages * versions; ++i) {
            auto& own = needs[{i / versions, i % versions + 1}] = {random_need(false), random_need(true),
                                                                   random_need(below(2) == 0)};
            index.add({fmt::format("p{}", i / versions),
                       std::to_string(i % versions + 1),
                       {own[0].to_string(), own[1].to_string(), own[2].to_string()}});
        }
        const Need root = random_need(false);
        // Three bits a package: its version, or zero, and whether its extra is on.
        const auto is_solution = [&](unsigned bits) {
            const auto state = [&](unsigned package) { return bits >> (3 * package) & 7U; };
            const auto met = [&](const Need& need) {
                return (need.allowed >> (state(need.package) & 3U) & 1U) != 0 &&
                       (!need.wants_extra || state(need.package) > 3);
            };
            return met(root) && std::ranges::all_of(needs, [&](const auto& entry) {
                       const unsigned own = state(entry.first.first);
                       return (own & 3U) != entry.first.second ||
                              std::ranges::all_of(entry.second, [&](const Need& need) {
                                  return (need.under_extra && own < 4) || met(need);
                              });
                   });
        };
        try {
            unsigned bits = 0;
            for (const ResolvedPackage& package : index.resolve(index.problem({root.to_string()})).packages) {
                const auto state =
                    static_cast<unsigned>(package.version().release_at(0)) + (package.extras.empty() ? 0 : 4);
                bits |= state << (3 * (package.name().to_string().back() - '0'));
            }
            REQUIRE(is_solution(bits));
        } catch (const NoSolution&) {
            bool solvable = false;
            for (unsigned bits = 0; bits < 1U << (3 * packages) && !solvable; ++bits) {
                solvable = is_solution(bits);
            }
            REQUIRE_FALSE(solvable);
        }
    }
}
