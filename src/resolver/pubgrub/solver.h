#pragma once

#include "resolver/pubgrub/term.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

/// The PubGrub algorithm, as described in the documentation of Dart's `pub`. It knows nothing of Python.
namespace rwheel::resolver::pubgrub {

using PremiseId = std::size_t;
using IncompatibilityId = std::size_t;

/// Terms that cannot all hold, as the provider states it. With `+` for positive and `-` for negative:
///
///     the user requires a>=2    {-a >=2}
///     a 1 requires b<3          {+a 1, -b <3}
///     a 1 limits b to <3        {+a 1, +b >=3}
///     a 1 is unusable           {+a 1}
struct Fact {
    std::vector<Term> terms;
    /// The provider's own number for it, which a refutation refers to.
    PremiseId premise = 0;
    /// An earlier fact that this one implies, and that the solver may therefore forget.
    std::optional<PremiseId> supersedes;
};

struct Incompatibility {
    struct Derived {
        IncompatibilityId conflict;
        IncompatibilityId cause;
    };

    std::vector<Term> terms;
    std::variant<PremiseId, Derived> origin;
};

/// The graph that derives the empty incompatibility, which is its last node, from the provider's facts.
struct Refutation {
    std::vector<Incompatibility> nodes;

    /// The facts that it rests on, in ascending order.
    [[nodiscard]] std::vector<PremiseId> premises() const;
};

using Selection = std::map<PackageId, spec::Version>;

/// What the solver asks. Package ids are small numbers of the provider's choosing.
class Provider {
public:
    virtual ~Provider() = default;

    /// Of the packages that are needed, the one with the greatest priority is decided next.
    [[nodiscard]] virtual std::int64_t priority(PackageId package) const = 0;
    /// The best version among `allowed`, or the fact that there is none.
    virtual std::variant<spec::Version, Fact> choose(PackageId package, const spec::VersionSet& allowed) = 0;
    /// What is newly known now that `version` is considered. Each fact has a positive term of `package`, or only
    /// positive terms of packages not yet decided.
    virtual std::vector<Fact> examine(PackageId package, const spec::Version& version) = 0;

    /// Tells that trying a version of `tried` ran into `terms`, which then limited `affected`.
    virtual void conflict(PackageId /*tried*/, PackageId /*affected*/, const std::vector<Term>& /*terms*/) {}
    /// The packages whose priorities have risen since the last call. None may fall.
    virtual std::vector<PackageId> take_promoted() { return {}; }
    /// Decisions to take back, because priorities have changed. Must come to an end.
    virtual std::vector<PackageId> take_reconsidered() { return {}; }
    /// For a term that holds in `selection`, `proof_of` gives the facts by which it follows from the decisions before
    /// it.
    virtual void solved(const Selection& /*selection*/,
                        const std::function<std::vector<PremiseId>(const Term&)>& /*proof_of*/) {}
};

std::variant<Selection, Refutation> solve(Provider& provider, std::vector<Fact> requirements);

} // namespace rwheel::resolver::pubgrub
