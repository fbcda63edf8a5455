#include "resolver/pubgrub/solver.h"
#include "support/catch.h"

#include <algorithm>
#include <random>
#include <set>

using namespace rwheel;
using namespace rwheel::resolver::pubgrub;
using spec::Version;
using spec::VersionSet;

namespace {

constexpr std::size_t package_count = 6;
constexpr std::uint64_t version_count = 3;

/// Zero stands for "not selected".
using Choice = std::vector<std::uint64_t>;

const Version& version(std::uint64_t number) {
    static const std::vector<Version> all{Version(), Version::from_release({1}), Version::from_release({2}),
                                          Version::from_release({3})};
    return all[number];
}

bool violates(const Choice& choice, const Fact& fact) {
    return std::ranges::all_of(fact.terms, [&](const Term& term) {
        const std::uint64_t chosen = choice[term.package];
        return (chosen != 0 && term.versions.contains(version(chosen))) == term.positive;
    });
}

bool satisfies(const Choice& choice, const std::vector<Fact>& facts) {
    return std::ranges::none_of(facts, [&](const Fact& fact) { return violates(choice, fact); });
}

bool solvable_by_brute_force(const std::vector<Fact>& facts, Choice choice = Choice(package_count),
                             std::size_t next = 0) {
    const auto fails_already = [&](const Fact& fact) {
        return std::ranges::all_of(fact.terms, [&](const Term& term) { return term.package < next; }) &&
               violates(choice, fact);
    };
    if (std::ranges::any_of(facts, fails_already)) {
        return false;
    }
    for (std::uint64_t number = 0; next < package_count && number <= version_count; ++number) {
        choice[next] = number;
        if (solvable_by_brute_force(facts, choice, next + 1)) {
            return true;
        }
    }
    return next == package_count;
}

/// Random requirements and constraints, with cycles, self-references and ranges that no version meets.
class RandomIndex : public Provider {
public:
    RandomIndex(unsigned seed, bool oldest_first) : random_(seed), oldest_first_(oldest_first) {
        for (std::size_t i = 1 + below(3); i > 0; --i) {
            requirements.push_back(record({{below(package_count), false, random_set()}}));
        }
        for (PackageId package = 0; package < package_count; ++package) {
            for (std::uint64_t number = 1; number <= version_count; ++number) {
                for (std::size_t i = below(4); i > 0; --i) {
                    const Term self{package, true, VersionSet::exactly(version(number))};
                    const bool constraint = below(5) == 0;
                    hidden_[{package, version(number)}].push_back(
                        record({self, {below(package_count), constraint, random_set()}}));
                }
            }
        }
    }

    [[nodiscard]] std::int64_t priority(PackageId package) const override {
        return static_cast<std::int64_t>(oldest_first_ ? package : package_count - package);
    }

    std::variant<Version, Fact> choose(PackageId package, const VersionSet& allowed) override {
        for (std::uint64_t step = 1; step <= version_count; ++step) {
            if (const Version& candidate = version(oldest_first_ ? step : version_count + 1 - step);
                allowed.contains(candidate)) {
                return candidate;
            }
        }
        return record({{package, true, allowed}});
    }

    std::vector<Fact> examine(PackageId package, const Version& chosen) override {
        return std::exchange(hidden_[{package, chosen}], {});
    }

    std::vector<PackageId> take_reconsidered() override {
        return ++rounds_ < 12 && below(4) == 0 ? std::vector<PackageId>{below(package_count)}
                                               : std::vector<PackageId>();
    }

    std::vector<Fact> requirements;
    std::vector<Fact> all_facts;

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }

    VersionSet random_set() {
        const auto cut = VersionSet::Cut::below(version(1 + below(version_count)));
        const VersionSet one = VersionSet::exactly(version(below(version_count + 1)));
        const std::vector<VersionSet> shapes{VersionSet::all(), VersionSet::between(cut, {}),
                                             VersionSet::between({}, cut), one, one.complement()};
        return shapes[below(shapes.size())];
    }

    Fact record(std::vector<Term> terms) { return all_facts.emplace_back(Fact{std::move(terms), all_facts.size()}); }

    std::mt19937 random_;
    bool oldest_first_;
    unsigned rounds_ = 0;
    std::map<std::pair<PackageId, Version>, std::vector<Fact>> hidden_;
};

} // namespace

TEST_CASE("the solver agrees with brute force in either order, and each refutation's premises refute on their own") {
    std::size_t solved = 0;
    constexpr unsigned seeds = 1500;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        for (const bool oldest_first : {false, true}) {
            CAPTURE(seed, oldest_first);
            RandomIndex index(seed, oldest_first);
            const auto result = solve(index, index.requirements);
            if (const auto* selection = std::get_if<Selection>(&result)) {
                Choice choice(package_count);
                for (const auto& [package, chosen] : *selection) {
                    choice[package] = chosen.release_at(0);
                }
                REQUIRE(satisfies(choice, index.all_facts));
                ++solved;
            } else {
                std::vector<Fact> premises;
                for (const PremiseId id : std::get<Refutation>(result).premises()) {
                    premises.push_back(index.all_facts[id]);
                }
                REQUIRE_FALSE(solvable_by_brute_force(premises));
            }
        }
    }
    // Both verdicts must be common, or half of this test proves nothing.
    CHECK(solved > seeds / 2);
    CHECK(solved < seeds * 3 / 2);
}
