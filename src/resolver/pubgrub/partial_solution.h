#pragma once

#include "resolver/pubgrub/solver.h"

#include <optional>
#include <utility>
#include <vector>

namespace rwheel::resolver::pubgrub {

/// The decisions so far, and what follows from them, in order. Level N holds the Nth decision and its consequences.
class PartialSolution {
public:
    struct Assignment {
        Term term;
        /// This term and all earlier ones of its package.
        Term accumulated;
        std::size_t level = 0;
        /// Nothing for a decision.
        std::optional<IncompatibilityId> cause;
    };

    struct Satisfier {
        /// The assignment by which the terms first all held.
        const Assignment& assignment;
        /// The earliest level at which that assignment alone would have been enough.
        std::size_t previous_level;
    };

    [[nodiscard]] std::size_t level() const noexcept { return decisions_.size(); }
    [[nodiscard]] const Term& known(PackageId package) const;
    /// Whether it must be selected and has no version yet.
    [[nodiscard]] bool is_undecided(PackageId package) const {
        return !decision_level(package) && known(package).positive;
    }
    /// The packages that may have become so since the last call.
    std::vector<PackageId> take_opened() { return std::exchange(opened_, {}); }
    [[nodiscard]] std::optional<std::size_t> decision_level(PackageId package) const;
    [[nodiscard]] Selection selection() const { return {decisions_.begin(), decisions_.end()}; }
    /// `terms` must all hold, and there must be some.
    [[nodiscard]] Satisfier satisfier_of(const std::vector<Term>& terms) const;
    /// Few assignments from which `term` follows. It must hold.
    [[nodiscard]] std::vector<const Assignment*> grounds_of(const Term& term) const;

    void decide(PackageId package, const spec::Version& version);
    void derive(Term term, IncompatibilityId cause);
    /// Drops everything above `level`.
    void backtrack(std::size_t level);

private:
    struct History {
        std::vector<std::size_t> assignments;
        std::optional<std::size_t> decision_level;
    };

    void assign(Term term, std::optional<IncompatibilityId> cause);
    /// The first assignment by which, together with `given`, `term` holds.
    [[nodiscard]] std::size_t first_implying(const Term& term, const Term* given) const;

    std::vector<Assignment> assignments_;
    std::vector<History> packages_;
    std::vector<std::pair<PackageId, spec::Version>> decisions_;
    std::vector<PackageId> opened_;
    Term nothing_known_;
};

} // namespace rwheel::resolver::pubgrub
