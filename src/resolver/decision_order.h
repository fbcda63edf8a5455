#pragma once

#include "resolver/pubgrub/term.h"

#include <cstdint>
#include <utility>
#include <vector>

namespace rwheel::resolver {

/// Which package is decided next. Where several solutions exist this picks among them, and it is uv's order, so that
/// both tools agree: by tier, then by first sight.
///
/// Once A's chosen version has ruled out five versions of B, B is decided before A. Otherwise B would sink to some
/// ancient release that merely lacks the conflicting requirement.
class DecisionOrder {
public:
    enum class Tier { Ordinary, Culprit, Affected, Pinned, Direct, Extra, Guard };

    /// Packages are numbered by first sight. A tier never falls.
    void raise(pubgrub::PackageId package, Tier tier);
    [[nodiscard]] std::int64_t priority(pubgrub::PackageId package) const;
    std::vector<pubgrub::PackageId> take_raised() { return std::exchange(raised_, {}); }

    void conflict(pubgrub::PackageId tried, const std::vector<pubgrub::PackageId>& culprits);
    /// The culprits whose decisions should now wait; each is given once at most.
    std::vector<pubgrub::PackageId> take_postponed();

private:
    struct Standing {
        Tier tier = Tier::Ordinary;
        unsigned times_affected = 0;
        unsigned times_culprit = 0;
    };

    std::vector<Standing> standings_;
    std::vector<pubgrub::PackageId> raised_;
    std::vector<pubgrub::PackageId> new_culprits_;
};

} // namespace rwheel::resolver
