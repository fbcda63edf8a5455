#pragma once

#include "base/error.h"
#include "resolver/artifact.h"
#include "resolver/policy.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace rwheel::resolver {

/// No choice of versions meets some demands. The message is a short proof, and the hint a next step.
class NoSolution : public base::Error {
public:
    NoSolution(base::Error error, std::set<spec::PackageName> packages, std::vector<Edge> edges = {})
        : base::Error(std::move(error)), packages_(std::move(packages)), edges_(std::move(edges)) {}

    /// Those that the proof speaks of.
    [[nodiscard]] const std::set<spec::PackageName>& packages() const noexcept { return packages_; }
    /// The requirements that it rests on.
    [[nodiscard]] const std::vector<Edge>& edges() const noexcept { return edges_; }
    /// The same proof in other words.
    [[nodiscard]] NoSolution told_as(base::Error error) const {
        error.other_python = other_python;
        NoSolution told(std::move(error), packages_, edges_);
        told.crux = crux;
        return told;
    }

    /// The last of its facts that is no demand, as a clause: "numpy 1.17.0 has no wheel for ...". It may be empty.
    std::string crux;

private:
    std::set<spec::PackageName> packages_;
    std::vector<Edge> edges_;
};

/// A demand or dependency that has given way, and why it had to.
struct Concession {
    Edge edge;
    /// If not, it has been dropped.
    bool is_loosened = false;
    NoSolution proof;
};

/// Versions newer than the chosen one that were not taken, all for one reason.
struct PassedOver {
    /// Newest first.
    std::vector<spec::Version> versions;
    /// A clause that stands alone: "numba 0.60.0 requires numpy<2.1", "it needs Python >=3.12".
    std::string reason;
    /// Whether the user has asked for that, or would expect it.
    bool is_expected = false;
    /// Set if the reason is this limit.
    std::optional<Edge> limit;
    /// The other packages that the reason speaks of.
    std::set<spec::PackageName> packages;
};

struct ResolvedPackage {
    spec::CoreMetadata metadata;
    /// Nothing if the installed copy stays.
    std::optional<Artifact> artifact;
    std::vector<spec::PackageName> extras;
    /// Whether the user named it.
    bool requested = false;
    /// Why it comes from the index that its file names; empty without one.
    std::string index_reason;
    std::vector<Edge> edges;
    /// Empty where no index was asked.
    std::vector<PassedOver> passed_over;
    /// The place that lists its file.
    std::optional<index::Location> index;

    [[nodiscard]] const spec::PackageName& name() const noexcept { return metadata.name; }
    [[nodiscard]] const spec::Version& version() const noexcept { return metadata.version; }
    /// The newest releases that the user would have expected in its place; null if there are none.
    [[nodiscard]] const PassedOver* missed() const {
        const auto found = std::ranges::find(passed_over, false, &PassedOver::is_expected);
        return found != passed_over.end() ? &*found : nullptr;
    }
};

struct Resolution {
    /// Sorted by name. Installed packages that nothing asks for and that need no change are not among them.
    std::vector<ResolvedPackage> packages;
    /// For the caller to show once it has settled on this resolution.
    std::vector<std::string> warnings;
    std::vector<std::string> notes;
    /// Strongest first.
    std::vector<Concession> concessions;
    /// What installed packages and earlier requests ask, and have now, but will not have afterwards.
    std::vector<Edge> unmet;
    /// The installed packages that nobody asked for, and that only the releases which are replaced have needed.
    std::set<spec::PackageName> orphans;

    [[nodiscard]] const ResolvedPackage* find(const spec::PackageName& name) const {
        const auto found = std::ranges::lower_bound(packages, name, {}, &ResolvedPackage::name);
        return found != packages.end() && found->name() == name ? &*found : nullptr;
    }
};

} // namespace rwheel::resolver
