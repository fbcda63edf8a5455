#include "resolver/pubgrub/solver.h"

#include "resolver/pubgrub/partial_solution.h"

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_map>

namespace rwheel::resolver::pubgrub {
namespace {

/// One term a package, and none that says nothing.
std::vector<Term> normalized(std::vector<Term> terms) {
    std::vector<Term> result;
    for (Term& term : terms) {
        const auto same = std::ranges::find(result, term.package, &Term::package);
        if (same == result.end()) {
            result.push_back(std::move(term));
        } else {
            *same = same->both(term);
        }
    }
    std::erase_if(result, [](const Term& term) { return term.always_holds(); });
    return result;
}

/// What follows from two incompatibilities whatever `pivot` is: {a, p1} and {b, p2} give {a, b, p1 or p2}.
std::vector<Term> resolvent(const std::vector<Term>& left, const std::vector<Term>& right, PackageId pivot) {
    std::vector<Term> terms = left;
    for (const Term& term : right) {
        if (term.package == pivot) {
            Term& own = *std::ranges::find(terms, pivot, &Term::package);
            own = own.either(term);
        } else {
            terms.push_back(term);
        }
    }
    return normalized(std::move(terms));
}

/// The facts that the `open` nodes are derived from, in ascending order.
std::vector<PremiseId> premises_under(std::vector<IncompatibilityId> open, const std::vector<Incompatibility>& nodes) {
    std::vector<bool> seen(nodes.size());
    std::vector<PremiseId> found;
    while (!open.empty()) {
        const IncompatibilityId id = open.back();
        open.pop_back();
        if (seen[id]) {
            continue;
        }
        seen[id] = true;
        if (const auto* derived = std::get_if<Incompatibility::Derived>(&nodes[id].origin)) {
            open.insert(open.end(), {derived->conflict, derived->cause});
        } else {
            found.push_back(std::get<PremiseId>(nodes[id].origin));
        }
    }
    std::ranges::sort(found);
    return found;
}

class Solver {
public:
    explicit Solver(Provider& provider) : provider_(provider) {}

    std::variant<Selection, Refutation> run(std::vector<Fact> requirements) && {
        add(std::move(requirements));
        while (propagate()) {
            for (const PackageId package : provider_.take_reconsidered()) {
                if (const auto level = solution_.decision_level(package)) {
                    backtrack(*level - 1);
                }
            }
            const auto next = next_package();
            if (!next) {
                Selection selection = solution_.selection();
                provider_.solved(selection, std::bind_front(&Solver::proof_of, this));
                return selection;
            }
            try_next_version(*next);
        }
        // The empty incompatibility may be a fact from the middle of the list.
        incompatibilities_.resize(*refuted_ + 1);
        return Refutation{std::move(incompatibilities_)};
    }

private:
    /// A priority never falls, so an entry that is out of date lies below its package's current one.
    std::optional<PackageId> next_package() {
        for (const auto& packages : {solution_.take_opened(), provider_.take_promoted()}) {
            for (const PackageId package : packages) {
                waiting_.emplace(provider_.priority(package), package);
            }
        }
        while (!waiting_.empty() && !solution_.is_undecided(waiting_.top().second)) {
            waiting_.pop();
        }
        return waiting_.empty() ? std::nullopt : std::optional(waiting_.top().second);
    }

    [[nodiscard]] std::vector<PremiseId> proof_of(const Term& term) const {
        std::set<IncompatibilityId> causes;
        for (std::vector<const Term*> open{&term}; !open.empty();) {
            const Term& next = *open.back();
            open.pop_back();
            for (const PartialSolution::Assignment* ground : solution_.grounds_of(next)) {
                if (ground->cause && causes.insert(*ground->cause).second) {
                    for (const Term& other : incompatibilities_[*ground->cause].terms) {
                        if (other.package != next.package) {
                            open.push_back(&other);
                        }
                    }
                }
            }
        }
        return premises_under({causes.begin(), causes.end()}, incompatibilities_);
    }

    void try_next_version(PackageId package) {
        tried_ = package;
        auto choice = provider_.choose(package, solution_.known(package).versions);
        if (auto* none = std::get_if<Fact>(&choice)) {
            add({std::move(*none)});
            return;
        }
        const auto& version = std::get<spec::Version>(choice);
        const std::size_t first_new = incompatibilities_.size();
        add(provider_.examine(package, version));
        changed_.push_back(package);

        // A version that is already known to clash is ruled out by propagation, without the cost of a backjump.
        const Term decision{package, true, spec::VersionSet::exactly(version)};
        const auto would_hold = [&](const Term& term) {
            return (term.package == package ? decision : solution_.known(term.package)).implies(term);
        };
        for (IncompatibilityId id = first_new; id < incompatibilities_.size(); ++id) {
            if (std::ranges::all_of(incompatibilities_[id].terms, would_hold)) {
                provider_.conflict(package, package, incompatibilities_[id].terms);
                return;
            }
        }
        solution_.decide(package, version);
    }

    void add(std::vector<Fact> facts) {
        for (Fact& fact : facts) {
            if (fact.supersedes) {
                forget(by_premise_.at(*fact.supersedes));
            }
            const IncompatibilityId id = store({normalized(std::move(fact.terms)), fact.premise});
            by_premise_[fact.premise] = id;
            watch(id);
            if (!incompatibilities_[id].terms.empty()) {
                changed_.push_back(incompatibilities_[id].terms.front().package);
            }
        }
    }

    IncompatibilityId store(Incompatibility incompatibility) {
        if (incompatibility.terms.empty() && !refuted_) {
            refuted_ = incompatibilities_.size();
        }
        incompatibilities_.push_back(std::move(incompatibility));
        harmless_.push_back(false);
        return incompatibilities_.size() - 1;
    }

    void watch(IncompatibilityId id) {
        for (const Term& term : incompatibilities_[id].terms) {
            watching_.resize(std::max(watching_.size(), term.package + 1));
            watching_[term.package].push_back(id);
        }
    }

    void forget(IncompatibilityId id) {
        for (const Term& term : incompatibilities_[id].terms) {
            std::erase(watching_[term.package], id);
        }
    }

    /// Derives all that follows from the changed packages. False if there is no solution.
    bool propagate() {
        while (!refuted_ && !changed_.empty()) {
            const PackageId package = changed_.back();
            std::erase(changed_, package);
            // Newest first, as learned incompatibilities are the most general.
            for (std::size_t i = watching_[package].size(); i-- > 0;) {
                if (const IncompatibilityId id = watching_[package][i]; !harmless_[id] && !apply(id)) {
                    resolve_conflict(id);
                    break;
                }
            }
        }
        return !refuted_;
    }

    /// If all terms but one hold, derives that the last does not. False if all hold.
    bool apply(IncompatibilityId id) {
        const Term* open = nullptr;
        for (const Term& term : incompatibilities_[id].terms) {
            const Term& known = solution_.known(term.package);
            if (known.implies(term)) {
                continue;
            }
            if (known.contradicts(term)) {
                mark_harmless(id);
                return true;
            }
            if (open != nullptr) {
                return true;
            }
            open = &term;
        }
        if (open != nullptr) {
            solution_.derive(open->negated(), id);
            changed_.push_back(open->package);
            mark_harmless(id);
        }
        return open != nullptr;
    }

    /// Finds the root cause of a conflict, learns it, and jumps back to where it first has something to say.
    void resolve_conflict(IncompatibilityId conflict) {
        IncompatibilityId id = conflict;
        while (!refuted_) {
            const auto [satisfier, previous_level] = solution_.satisfier_of(incompatibilities_[id].terms);
            const PackageId package = satisfier.term.package;
            const bool found = !satisfier.cause || previous_level < satisfier.level;
            if (!found) {
                id =
                    store({resolvent(incompatibilities_[id].terms, incompatibilities_[*satisfier.cause].terms, package),
                           Incompatibility::Derived{id, *satisfier.cause}});
            }
            provider_.conflict(tried_.value_or(package), package, incompatibilities_[id].terms);
            if (found) {
                backtrack(previous_level);
                if (id != conflict) {
                    watch(id);
                }
                changed_.clear();
                apply(id);
                return;
            }
        }
    }

    void mark_harmless(IncompatibilityId id) {
        harmless_[id] = true;
        harmless_since_.emplace_back(solution_.level(), id);
    }

    void backtrack(std::size_t level) {
        solution_.backtrack(level);
        for (; !harmless_since_.empty() && harmless_since_.back().first > level; harmless_since_.pop_back()) {
            harmless_[harmless_since_.back().second] = false;
        }
    }

    Provider& provider_;
    PartialSolution solution_;
    std::priority_queue<std::pair<std::int64_t, PackageId>> waiting_;
    std::vector<Incompatibility> incompatibilities_;
    std::unordered_map<PremiseId, IncompatibilityId> by_premise_;
    /// By package, the incompatibilities that have a term of it.
    std::vector<std::vector<IncompatibilityId>> watching_;
    /// Those with a term that cannot hold need no look until the level that showed it is undone.
    std::vector<bool> harmless_;
    std::vector<std::pair<std::size_t, IncompatibilityId>> harmless_since_;
    std::vector<PackageId> changed_;
    std::optional<PackageId> tried_;
    std::optional<IncompatibilityId> refuted_;
};

} // namespace

std::vector<PremiseId> Refutation::premises() const {
    return premises_under({nodes.size() - 1}, nodes);
}

std::variant<Selection, Refutation> solve(Provider& provider, std::vector<Fact> requirements) {
    return Solver(provider).run(std::move(requirements));
}

} // namespace rwheel::resolver::pubgrub
