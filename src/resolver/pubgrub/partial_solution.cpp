#include "resolver/pubgrub/partial_solution.h"

#include <algorithm>

namespace rwheel::resolver::pubgrub {

const Term& PartialSolution::known(PackageId package) const {
    if (package >= packages_.size() || packages_[package].assignments.empty()) {
        return nothing_known_;
    }
    return assignments_[packages_[package].assignments.back()].accumulated;
}

std::optional<std::size_t> PartialSolution::decision_level(PackageId package) const {
    return package < packages_.size() ? packages_[package].decision_level : std::nullopt;
}

std::size_t PartialSolution::first_implying(const Term& term, const Term* given) const {
    return *std::ranges::partition_point(packages_[term.package].assignments, [&](std::size_t index) {
        const Term& accumulated = assignments_[index].accumulated;
        return !(given != nullptr ? accumulated.both(*given).implies(term) : accumulated.implies(term));
    });
}

PartialSolution::Satisfier PartialSolution::satisfier_of(const std::vector<Term>& terms) const {
    std::vector<std::pair<std::size_t, const Term*>> firsts;
    firsts.reserve(terms.size());
    for (const Term& term : terms) {
        firsts.emplace_back(first_implying(term, nullptr), &term);
    }
    std::ranges::sort(firsts, std::greater{});
    const auto [index, term] = firsts.front();
    const Assignment& satisfier = assignments_[index];
    std::size_t previous_level = firsts.size() > 1 ? assignments_[firsts[1].first].level : 0;
    if (!satisfier.term.implies(*term)) {
        previous_level = std::max(previous_level, assignments_[first_implying(*term, &satisfier.term)].level);
    }
    return {satisfier, previous_level};
}

std::vector<const PartialSolution::Assignment*> PartialSolution::grounds_of(const Term& term) const {
    std::vector<const Assignment*> grounds{&assignments_[first_implying(term, nullptr)]};
    for (Term given = grounds.back()->term; !given.implies(term); given = given.both(grounds.back()->term)) {
        grounds.push_back(&assignments_[first_implying(term, &given)]);
    }
    return grounds;
}

void PartialSolution::decide(PackageId package, const spec::Version& version) {
    decisions_.emplace_back(package, version);
    assign({package, true, spec::VersionSet::exactly(version)}, std::nullopt);
    packages_[package].decision_level = level();
}

void PartialSolution::derive(Term term, IncompatibilityId cause) {
    assign(std::move(term), cause);
}

void PartialSolution::assign(Term term, std::optional<IncompatibilityId> cause) {
    Term accumulated = term.both(known(term.package));
    if (accumulated.positive && !known(term.package).positive) {
        opened_.push_back(term.package);
    }
    packages_.resize(std::max(packages_.size(), term.package + 1));
    packages_[term.package].assignments.push_back(assignments_.size());
    assignments_.push_back({std::move(term), std::move(accumulated), level(), cause});
}

void PartialSolution::backtrack(std::size_t level) {
    while (!assignments_.empty() && assignments_.back().level > level) {
        History& history = packages_[assignments_.back().term.package];
        history.assignments.pop_back();
        if (!assignments_.back().cause) {
            history.decision_level.reset();
            opened_.push_back(decisions_.back().first);
            decisions_.pop_back();
        }
        assignments_.pop_back();
    }
}

} // namespace rwheel::resolver::pubgrub
