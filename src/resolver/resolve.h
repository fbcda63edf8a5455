#pragma once

#include "base/error.h"
#include "index/client.h"
#include "resolver/policy.h"
#include "resolver/problem.h"
#include "resolver/resolution.h"
#include "spec/target.h"

#include <set>

namespace rwheel::resolver {

/// No choice of versions meets the problem. The message is a short proof, and the hint a next step.
class NoSolution : public base::Error {
public:
    NoSolution(base::Error error, std::set<spec::PackageName> packages, std::vector<Edge> edges = {})
        : base::Error(std::move(error)), packages_(std::move(packages)), edges_(std::move(edges)) {}

    /// Those that the proof speaks of.
    [[nodiscard]] const std::set<spec::PackageName>& packages() const noexcept { return packages_; }
    /// The requirements that it rests on.
    [[nodiscard]] const std::vector<Edge>& edges() const noexcept { return edges_; }

private:
    std::set<spec::PackageName> packages_;
    std::vector<Edge> edges_;
};

/// Chooses one version of each package needed. The answer never depends on the order in which replies arrive.
/// Throws `NoSolution`, or a plain error if an index, file or build fails. What it fetched stays with `client`, so
/// resolving again is cheap.
Resolution resolve(const Problem& problem, const spec::Target& target, index::Client& client, SourceReader& sources,
                   const Policy& policy = {});

} // namespace rwheel::resolver
