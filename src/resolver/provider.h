#pragma once

#include "resolver/decision_order.h"
#include "resolver/guards.h"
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
/// - A guard, whose versions stand for keeping, loosening or dropping it, best first.
class PythonProvider : public pubgrub::Provider {
public:
    /// The demands that yield get guards besides those that are given.
    PythonProvider(Projects& projects, std::vector<Guard> guards);

    std::vector<pubgrub::Fact> requirements();
    [[nodiscard]] std::int64_t priority(pubgrub::PackageId package) const override { return order_.priority(package); }
    std::variant<spec::Version, pubgrub::Fact> choose(pubgrub::PackageId package,
                                                      const spec::VersionSet& allowed) override;
    std::vector<pubgrub::Fact> examine(pubgrub::PackageId package, const spec::Version& version) override;
    void conflict(pubgrub::PackageId tried, pubgrub::PackageId affected,
                  const std::vector<pubgrub::Term>& terms) override;
    std::vector<pubgrub::PackageId> take_promoted() override { return order_.take_raised(); }
    std::vector<pubgrub::PackageId> take_reconsidered() override { return order_.take_postponed(); }
    void solved(const pubgrub::Selection& selection,
                const std::function<std::vector<pubgrub::PremiseId>(const pubgrub::Term&)>& proof_of) override;

    [[nodiscard]] std::vector<Chosen> chosen(const pubgrub::Selection& selection) const;
    /// Once it is solved: what the guards add to the selection's edges, and those of them that have given way.
    [[nodiscard]] const std::vector<Edge>& guarded_edges() const { return guarded_edges_; }
    [[nodiscard]] const std::vector<Concession>& concessions() const { return concessions_; }
    [[nodiscard]] NoSolution explained(const std::vector<pubgrub::PremiseId>& proof) const;

private:
    struct Node {
        Project* project = nullptr;
        std::optional<spec::PackageName> extra;
        const Guard* guard = nullptr;
        std::set<spec::Version> examined;
        /// Of a project, the nodes of its extras that have been examined.
        std::vector<pubgrub::PackageId> extras;
    };

    pubgrub::PackageId node_of(const spec::PackageName& name, const std::optional<spec::PackageName>& extra = {});
    pubgrub::PackageId add_node(Node node, DecisionOrder::Tier tier);
    pubgrub::Fact fact(std::vector<pubgrub::Term> terms, Premise premise);
    std::variant<spec::Version, pubgrub::Fact> choose_release(pubgrub::PackageId package,
                                                              const spec::VersionSet& allowed);
    void add_guard(const Guard& guard);
    void rule_out_absent(const Edge& need);
    const Release* read_release(Project& project, const spec::Version& version) const;
    void examine_project(pubgrub::PackageId package, const spec::Version& version);
    void examine_guard(pubgrub::PackageId node, const spec::Version& choice);
    void add_dependencies(pubgrub::PackageId package, const spec::Version& version,
                          std::optional<pubgrub::PackageId> extra);
    /// States that `conditions` imply the premise's edge. The first condition, if any, is the premise's versions.
    void require(const std::vector<pubgrub::Term>& conditions, const Premise& premise);
    /// The terms, each of which would violate the edge.
    std::vector<pubgrub::Term> violations(const Edge& edge);

    Projects& projects_;
    std::vector<Guard> guards_;
    Prefetcher prefetcher_;
    DecisionOrder order_;
    std::deque<Node> nodes_;
    std::unordered_map<std::string, pubgrub::PackageId> ids_;
    /// The nodes of the guards of installed packages, and of dependencies by their dependent and name.
    std::map<spec::PackageName, pubgrub::PackageId> package_guards_;
    std::map<std::pair<spec::PackageName, spec::PackageName>, pubgrub::PackageId> dependency_guards_;
    std::deque<Premise> premises_;
    /// By dependent and requirement, the latest premise, which covers all versions seen to have that requirement.
    std::unordered_map<std::string, pubgrub::PremiseId> merged_;
    /// Stated since the solver last asked.
    std::vector<pubgrub::Fact> new_facts_;
    std::vector<Edge> guarded_edges_;
    std::vector<Concession> concessions_;
};

} // namespace rwheel::resolver
