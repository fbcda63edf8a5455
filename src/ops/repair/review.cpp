#include "ops/repair/review.h"

#include "base/text/format.h"
#include "ops/change/proportion.h"
#include "ops/repair/hints.h"

#include <algorithm>
#include <utility>

namespace rwheel::ops {
namespace {

using env::LearnedBound;

class BoundReview {
public:
    explicit BoundReview(Installation& installation)
        : installation_(installation), context_(installation.place.context), quiet_(context_.reporting_to(silent_)) {}

    void run() {
        const std::vector<LearnedBound>& bounds = installation_.place.state.bounds;
        const auto unbound = solve_without(bounds);
        for (const LearnedBound& bound : bounds) {
            if (!unbound || !exceeds(*unbound, bound)) {
                continue;
            }
            const auto free = solve_without({bound});
            if (free && exceeds(*free, bound) && (costs_too_much(bound, *free) || is_outdated(bound, *free))) {
                installation_.amended_state = state_without({bound});
            }
        }
    }

private:
    [[nodiscard]] env::State state_without(const std::vector<LearnedBound>& bounds) const {
        env::State state = installation_.state();
        for (const LearnedBound& bound : bounds) {
            std::erase_if(state.bounds, [&](const LearnedBound& it) { return bound.replaces(it); });
        }
        return state;
    }

    /// Nothing if that fails. If the request itself is at fault, its own solve will say so.
    std::optional<Solution> solve_without(const std::vector<LearnedBound>& bounds) {
        auto amended = std::exchange(installation_.amended_state, state_without(bounds));
        std::optional<Solution> solution;
        unless_out_of_reach([&] { solution = installation_.solve(quiet_); });
        installation_.amended_state = std::move(amended);
        return solution;
    }

    /// What lies beyond a bound may not build or download, and the request can do without it.
    template <typename Step>
    void unless_out_of_reach(const Step& step) {
        try {
            step();
        } catch (const base::Error& error) {
            if (error.kind() == base::ErrorKind::Interrupted || error.kind() == base::ErrorKind::Disk) {
                throw;
            }
            context_.reporter().detail("cannot try without a bound: " + error.message());
        }
    }

    /// A bound that adds a package is the catalogue's word, and is not in doubt.
    [[nodiscard]] bool exceeds(const Solution& solution, const LearnedBound& bound) const {
        const spec::CoreMetadata* needy = installation_.metadata(solution, bound.of);
        const resolver::ResolvedPackage* culprit = solution.resolution.find(bound.requirement.name);
        return !bound.adds && needy != nullptr && needy->version == bound.version && culprit != nullptr &&
               culprit->artifact && !bound.requirement.specifier.contains(culprit->version());
    }

    bool costs_too_much(const LearnedBound& bound, const Solution& free) {
        const auto held = is_for_script(bound) ? solve_without({}) : std::nullopt;
        const auto is_moved = [&](const spec::PackageName& name) {
            const spec::CoreMetadata* release = installation_.metadata(*held, name);
            return name != bound.requirement.name &&
                   (release == nullptr || release->version != installation_.metadata(free, name)->version);
        };
        return held && (std::ranges::any_of(named_packages(installation_, free), is_moved) ||
                        adds_much(installation_, free, *held));
    }

    bool is_outdated(const LearnedBound& bound, const Solution& free) {
        const resolver::ResolvedPackage& culprit = *free.resolution.find(bound.requirement.name);
        const auto hint = hint_for(context_.cache(), bound.of, bound.version, culprit.name());
        const bool is_known = hint && !hint->versions.contains(culprit.version()) && hint->knows_of(culprit.version());
        if (is_known || !may_try()) {
            return false;
        }
        context_.reporter().step(fmt::format("Trying {} {}", culprit.name(), culprit.version()));
        std::optional<env::Verdict> verdict;
        unless_out_of_reach([&] {
            Trial trial(installation_, free, quiet_);
            verdict = trial.verify();
            trial.roll_back();
        });
        // Another failure of that release may only come first, and hide this one.
        const auto bears_on_it = [&](const env::Finding& it) {
            return it.distribution == bound.of || it.blame.origin == bound.of || it.blame.origin == culprit.name() ||
                   std::ranges::count(it.blame.suspects, culprit.name(), &env::Suspect::name) > 0;
        };
        if (!verdict) {
            return false;
        }
        if (std::ranges::any_of(verdict->findings, bears_on_it)) {
            keep_hint(context_.cache(), bound, culprit.version());
            return false;
        }
        context_.reporter().note(fmt::format("{} {} works with {} {}, and no longer needs {}", bound.of, bound.version,
                                             culprit.name(), culprit.version(), bound.requirement));
        return true;
    }

    [[nodiscard]] bool may_try() const {
        const VerifyMode mode = installation_.verification;
        return installation_.may_repair() && !installation_.place.options.dry_run &&
               (mode == VerifyMode::Full || mode == VerifyMode::Imports);
    }

    Installation& installation_;
    const Context& context_;
    base::Reporter silent_;
    Context quiet_;
};

} // namespace

void review_bounds(Installation& installation) {
    if (!std::ranges::all_of(installation.place.state.bounds, &LearnedBound::adds) &&
        installation.request.goal.follows_dependencies()) {
        BoundReview(installation).run();
    }
}

} // namespace rwheel::ops
