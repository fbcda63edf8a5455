#include "resolver/decision_order.h"

#include <algorithm>
#include <utility>

namespace rwheel::resolver {

using pubgrub::PackageId;

void DecisionOrder::raise(PackageId package, Tier tier) {
    standings_.resize(std::max(standings_.size(), package + 1));
    if (tier > standings_[package].tier) {
        standings_[package].tier = tier;
        raised_.push_back(package);
    }
}

std::int64_t DecisionOrder::priority(PackageId package) const {
    return (static_cast<std::int64_t>(standings_[package].tier) << 32) - static_cast<std::int64_t>(package);
}

void DecisionOrder::conflict(PackageId tried, const std::vector<PackageId>& culprits) {
    constexpr unsigned threshold = 5;
    for (const PackageId culprit : culprits) {
        if (++standings_[culprit].times_culprit == threshold) {
            new_culprits_.push_back(culprit);
        }
    }
    if (!culprits.empty() && ++standings_[tried].times_affected == threshold) {
        raise(tried, Tier::Affected);
    }
}

std::vector<PackageId> DecisionOrder::take_postponed() {
    std::vector<PackageId> postponed = std::exchange(new_culprits_, {});
    std::erase_if(postponed, [&](PackageId package) { return standings_[package].tier != Tier::Ordinary; });
    for (const PackageId package : postponed) {
        raise(package, Tier::Culprit);
    }
    return postponed;
}

} // namespace rwheel::resolver
