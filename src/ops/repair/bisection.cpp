#include "ops/repair/bisection.h"

#include <algorithm>
#include <numeric>

namespace rwheel::ops {

Bisection::Bisection(std::vector<spec::Version> versions, Leads leads)
    : versions_(std::move(versions)), given_places_(versions_.size()), leads_(leads), outcomes_(versions_.size()) {
    std::iota(given_places_.begin(), given_places_.end(), 0);
    record(leads.current, Outcome::Fails);
}

void Bisection::record(std::size_t given_place, Outcome outcome) {
    const auto offset = std::ranges::find(given_places_, given_place) - given_places_.begin();
    const auto place = static_cast<std::size_t>(offset);
    outcomes_.at(place) = outcome;
    if (outcome != Outcome::Unavailable) {
        return;
    }
    versions_.erase(versions_.begin() + offset);
    given_places_.erase(given_places_.begin() + offset);
    outcomes_.erase(outcomes_.begin() + offset);
    const auto moved = [&](std::size_t it) { return std::min(it > place ? it - 1 : it, versions_.size() - 1); };
    leads_.current = moved(leads_.current);
    leads_.start = leads_.start ? std::optional(moved(*leads_.start)) : std::nullopt;
    leads_.hint = leads_.hint && leads_.hint != place ? std::optional(moved(*leads_.hint)) : std::nullopt;
}

std::optional<std::size_t> Bisection::next() const {
    const auto place = choose();
    return place ? std::optional(given_places_[*place]) : std::nullopt;
}

std::optional<std::size_t> Bisection::best() const {
    const auto place = newest_that_works();
    return place ? std::optional(given_places_[*place]) : std::nullopt;
}

std::optional<std::size_t> Bisection::newest_that_works() const {
    const auto found = std::find(outcomes_.rbegin(), outcomes_.rend(), Outcome::Works);
    return found == outcomes_.rend() ? std::nullopt : std::optional<std::size_t>(outcomes_.rend() - found - 1);
}

std::size_t Bisection::first_tried_above(std::size_t place) const {
    for (++place; place < outcomes_.size() && is_untried(place); ++place) {
    }
    return place;
}

bool Bisection::starts_series(std::size_t place, std::size_t numbers) const {
    for (std::size_t i = 0; i < numbers; ++i) {
        if (versions_[place].release_at(i) != versions_[place - 1].release_at(i)) {
            return true;
        }
    }
    return false;
}

std::size_t Bisection::between(std::size_t low, std::size_t high) const {
    for (const std::size_t numbers : {1U, 2U}) {
        std::vector<std::size_t> starts;
        for (std::size_t place = low + 1; place < high; ++place) {
            if (starts_series(place, numbers)) {
                starts.push_back(place);
            }
        }
        if (!starts.empty()) {
            return starts[starts.size() / 2];
        }
        if (starts_series(high, numbers)) {
            return high - 1;
        }
    }
    return (low + high) / 2;
}

/// Goes to the end of the last major version, then back by series in doubling steps, and then into the widest gap.
std::optional<std::size_t> Bisection::further_back(std::size_t from, std::size_t lowest) const {
    std::vector<std::size_t> ends;
    std::size_t failures = 0;
    for (std::size_t above = from; above > lowest; --above) {
        failures += outcomes_[above - 1] == Outcome::Fails ? 1U : 0U;
        // With few versions, each is worth a trial.
        if (starts_series(above, 2) || from - lowest <= leads_.patience) {
            ends.push_back(above - 1);
        }
    }
    if (from > lowest && (ends.empty() || ends.back() != lowest)) {
        ends.push_back(lowest);
    }
    if (failures >= leads_.patience) {
        return std::nullopt;
    }
    const auto major = std::ranges::find_if(ends, [&](std::size_t place) { return starts_series(place + 1, 1); });
    if (major != ends.end() && is_untried(*major)) {
        return *major;
    }
    for (std::size_t step = 1; step < 2 * ends.size(); step *= 2) {
        if (const std::size_t place = ends[std::min(step, ends.size()) - 1]; is_untried(place)) {
            return place;
        }
    }
    std::optional<std::size_t> middle;
    for (std::size_t i = 0, run = 0, widest = 0; i < ends.size(); ++i) {
        run = is_untried(ends[i]) ? run + 1 : 0;
        if (run > widest) {
            widest = run;
            middle = ends[i - (run / 2)];
        }
    }
    return middle;
}

std::optional<std::size_t> Bisection::choose() const {
    const std::size_t newest = versions_.size() - 1;
    if (const auto works = newest_that_works()) {
        const std::size_t fails = first_tried_above(*works);
        if (works == leads_.hint || fails == *works + 1) {
            return std::nullopt;
        }
        return fails > newest ? newest : between(*works, fails);
    }
    if (leads_.doubts_hint && is_untried(newest)) {
        return newest;
    }
    if (leads_.hint && is_untried(*leads_.hint)) {
        return leads_.hint;
    }
    const std::size_t start = leads_.start.value_or(leads_.current);
    const bool is_trusted = leads_.trusts_start && start < leads_.current;
    if (is_untried(newest) && !is_trusted) {
        return newest;
    }
    if (is_untried(start)) {
        const std::size_t fails = first_tried_above(start);
        return is_trusted && fails > start + 1 ? between(start, fails) : start;
    }
    // What was current then may be too old for this Python.
    if (const auto later = start < leads_.current ? further_back(leads_.current, start + 1) : std::nullopt) {
        return later;
    }
    const auto older = further_back(std::min(start, leads_.current), 0);
    return older || !is_untried(newest) ? older : newest;
}

} // namespace rwheel::ops
