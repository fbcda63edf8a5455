#pragma once

#include "backend/solve/policy.h"
#include "backend/solve/solve.h"

#include <memory>
#include <variant>

namespace rwheel::backend {

/// What earlier attempts on the same backend have shown.
struct Adjustments {
    /// Releases that the index lists but does not hand out.
    std::vector<resolver::Exclusion> withheld;
    /// See `VariantChanges`.
    std::set<spec::PackageName> overwritten;
    Demands variant_limits;
    /// The torch that extensions are chosen for, where that is not the backend's expected one, and what ties torch to
    /// it.
    std::optional<spec::Version> torch;
    spec::SpecifierSet torch_limit;
    /// Installed extensions of which that torch has no build.
    std::set<spec::PackageName> stranded;
};

/// One run of the resolver.
struct Attempt {
    std::shared_ptr<const Decision> decision;
    /// Nothing for the first, which finds out whether one is needed.
    std::optional<Backend> backend;
    Adjustments adjustments;
    /// If there are any, this torch is tried because they have wheels for it, and its failure explains nothing.
    std::vector<spec::PackageName> is_for;

    struct Result {
        Solution solution;
        catalogue::Situation situation;
        bool needs_backend = false;
        /// The extensions were chosen for another torch than the solution has.
        bool has_other_torch = false;
        /// Extensions for which it has no wheel that is sure to fit.
        std::vector<spec::PackageName> without_wheel;
    };
    /// The resolver's proof, with what it has to do with extensions.
    struct Failure {
        resolver::NoSolution proof;
        /// An installed one that must go, and that nobody has asked for.
        std::optional<spec::PackageName> left_behind;
        /// One that the proof speaks of, and the proof as the lack of a build of it.
        std::optional<std::pair<spec::PackageName, resolver::NoSolution>> extension;
    };
    /// `wishes` are constraints for this run alone.
    [[nodiscard]] std::variant<Result, Failure> run(const Services& services, const Demands& wishes) const;

    /// For the torch that it expects.
    [[nodiscard]] ExtensionGuide guide(const Services& services) const;
};

/// What the selected releases require of the torch set by URL, unless the request has its own URL for that.
Demands url_dependencies(const Inputs& inputs, const resolver::Resolution& resolution);

} // namespace rwheel::backend
