#pragma once

#include "spec/version.h"

#include <optional>
#include <vector>

namespace rwheel::ops {

/// Chooses which version of a culprit to try next, so as to find the newest that works in few trials. It takes the
/// versions that work to be neighbours, and expects the break at the start of a series.
class Bisection {
public:
    /// Each of these is a place in the list of versions.
    struct Leads {
        /// The one that has failed.
        std::size_t current = 0;
        /// The one that is likeliest to work, such as the newest at the failing release's date.
        std::optional<std::size_t> start;
        /// Whether that is so likely that it is tried only once all newer ones have failed.
        bool trusts_start = false;
        /// The newest that worked in another environment. If it works here, nothing else is tried.
        std::optional<std::size_t> hint;
        /// How many may fail on either side of `start` before the search ends.
        std::size_t patience = 0;
        /// Whether there has been a release since the hint. The newest is then tried before it.
        bool doubts_hint = false;
    };

    enum class Outcome {
        Untried,
        Works,
        Fails,
        /// No solution has it, which says nothing of its neighbours.
        Unavailable,
    };

    /// `versions` are oldest first.
    Bisection(std::vector<spec::Version> versions, Leads leads);

    [[nodiscard]] std::optional<std::size_t> next() const;
    void record(std::size_t given_place, Outcome outcome);
    /// The newest that is known to work.
    [[nodiscard]] std::optional<std::size_t> best() const;

private:
    [[nodiscard]] bool is_untried(std::size_t place) const { return outcomes_[place] == Outcome::Untried; }
    /// The end of the list if there is none.
    [[nodiscard]] std::size_t first_tried_above(std::size_t place) const;
    [[nodiscard]] std::optional<std::size_t> newest_that_works() const;
    [[nodiscard]] std::optional<std::size_t> choose() const;
    /// Whether it differs from the one before in its first `numbers` numbers.
    [[nodiscard]] bool starts_series(std::size_t place, std::size_t numbers) const;
    [[nodiscard]] std::size_t between(std::size_t low, std::size_t high) const;
    [[nodiscard]] std::optional<std::size_t> further_back(std::size_t from, std::size_t lowest) const;

    // These leave out what is unavailable, and the private functions count places in them.
    std::vector<spec::Version> versions_;
    std::vector<std::size_t> given_places_;
    Leads leads_;
    std::vector<Outcome> outcomes_;
};

} // namespace rwheel::ops
