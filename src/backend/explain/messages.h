#pragma once

#include "backend/solve/attempt.h"

#include <array>

namespace rwheel::backend {

/// What came of the attempts that failed.
struct FailedAttempts {
    struct Conflict {
        std::string backend;
        resolver::NoSolution proof;
        /// Whether its backend is a vendor's, was free to change torch, and had one to offer.
        std::array<bool, 3> merit;
    };
    struct Outage {
        gpu::VendorIndex index;
        base::Error error;
    };

    /// In the order tried.
    std::vector<Conflict> conflicts;
    /// One for each host.
    std::vector<Outage> outages;
    /// The releases that were listed but not handed out.
    std::vector<resolver::Exclusion> withheld;
    /// The vendors' indexes that answered but had no solution.
    std::vector<std::string> tried;
    /// Those of them that list no torch at all.
    std::vector<gpu::VendorIndex> without_torch;

    /// Those of them other than `chosen`, each with its most telling proof.
    [[nodiscard]] std::vector<PassedBackend> passed_over_for(const Backend& chosen) const;
};

/// The nearest torch that `--retarget` would take.
struct Nearest {
    Attempt attempt;
    spec::Version torch;
};

/// Says which backend the solution is on, and why. `inputs` have the request as it was before the decision.
void tell_choice(const Inputs& inputs, const Attempt& attempt, const FailedAttempts& failures,
                 const gpu::Machine& machine, Solution& solution);
/// Warns of the known faults of what the solution brings together.
void tell_faults(const Inputs& inputs, const catalogue::Situation& situation, Solution& solution);
/// The one error for a decision none of whose candidates has a solution.
[[noreturn]] void throw_failure(const Inputs& inputs, const Decision& decision, const FailedAttempts& failures,
                                const gpu::Machine& machine, const std::optional<Nearest>& nearest);

/// The pairing that this version of a package breaks, if any.
std::optional<catalogue::Partner> broken_pairing(const catalogue::Catalogue& catalogue,
                                                 const catalogue::Situation& situation,
                                                 const spec::CoreMetadata& package);
std::string describe(const catalogue::Partner& broken, const catalogue::Situation& situation,
                     const spec::CoreMetadata& package);
/// The substitutes that would be of use and are absent.
std::vector<const catalogue::Substitute*> suggestions(const Inputs& inputs, const catalogue::Situation& situation,
                                                      const resolver::Resolution& resolution);

} // namespace rwheel::backend
