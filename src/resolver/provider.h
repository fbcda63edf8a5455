#pragma once

#include "resolver/bystanders.h"
#include "resolver/decision_order.h"
#include "resolver/prefetcher.h"
#include "resolver/premise.h"
#include "resolver/pubgrub/solver.h"

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace rwheel::resolver {

/// What the solver chose, in Python's terms again.
struct Chosen {
    Project* project = nullptr;
    spec::Version version;
    std::vector<spec::PackageName> extras;
};

/// Turns Python's packages into the solver's. There are three kinds:
///
/// - A project, with its versions.
/// - An extra, with one version, which is selected if anything asks for it. What `a[x]` needs is a fact of three
///   terms, {+a 1.0, +a[x], -b >=2}, so an extra has no version of its own to keep in step.
/// - A guard for each bystander, whose versions stand for keeping, replacing or breaking it, best first.
class PythonProvider : public pubgrub::Provider {
public:
    PythonProvider(Projects& projects, const std::vector<Bystander>& bystanders);

    std::vector<pubgrub::Fact> requirements();
    [[nodiscard]] std::int64_t priority(pubgrub::PackageId package) const override { return order_.priority(package); }
    std::variant<spec::Version, pubgrub::Fact> choose(pubgrub::PackageId package,
                                                      const spec::VersionSet& allowed) override;
    std::vector<pubgrub::Fact> examine(pubgrub::PackageId package, const spec::Version& version) override;
    void conflict(pubgrub::PackageId tried, pubgrub::PackageId affected,
                  const std::vector<pubgrub::Term>& terms) override;
    std::vector<pubgrub::PackageId> take_reconsidered() override { return order_.take_postponed(); }

    [[nodiscard]] std::vector<Chosen> chosen(const pubgrub::Selection& selection) const;
    /// The edges that bystanders add to a selection.
    [[nodiscard]] std::vector<Edge> bystander_edges(const pubgrub::Selection& selection) const;
    [[nodiscard]] std::vector<Premise> premises(const pubgrub::Refutation& refutation) const;

private:
    struct Node {
        Project* project = nullptr;
        std::optional<spec::PackageName> extra;
        const Bystander* bystander = nullptr;
        std::set<spec::Version> examined;
        /// Of a project, the nodes of its extras that have been examined.
        std::vector<pubgrub::PackageId> extras;
    };

    pubgrub::PackageId node_of(const spec::PackageName& name, const std::optional<spec::PackageName>& extra = {});
    pubgrub::PackageId add_node(Node node, DecisionOrder::Tier tier);
    pubgrub::Fact fact(std::vector<pubgrub::Term> terms, Premise premise);
    const Release* read_release(Project& project, const spec::Version& version) const;
    void examine_project(pubgrub::PackageId package, const spec::Version& version);
    void examine_guard(pubgrub::PackageId guard, const spec::Version& choice);
    void add_dependencies(pubgrub::PackageId package, const spec::Version& version,
                          std::optional<pubgrub::PackageId> extra);
    /// States that `conditions` imply the premise's edge. The first condition, if any, is the premise's versions.
    void require(const std::vector<pubgrub::Term>& conditions, const Premise& premise);
    /// The terms, each of which would violate the edge.
    std::vector<pubgrub::Term> violations(const Edge& edge);

    Projects& projects_;
    const std::vector<Bystander>& bystanders_;
    Prefetcher prefetcher_;
    DecisionOrder order_;
    std::deque<Node> nodes_;
    std::unordered_map<std::string, pubgrub::PackageId> ids_;
    std::map<spec::PackageName, pubgrub::PackageId> guards_;
    std::deque<Premise> premises_;
    /// By dependent and requirement, the latest premise, which covers all versions seen to have that requirement.
    std::unordered_map<std::string, pubgrub::PremiseId> merged_;
    /// Stated since the solver last asked.
    std::vector<pubgrub::Fact> new_facts_;
};

} // namespace rwheel::resolver
