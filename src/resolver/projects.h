#pragma once

#include "resolver/project.h"
#include "resolver/resolution.h"

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace rwheel::resolver {

/// URLs that dependencies name. One decides where its package comes from in a whole attempt, so finding one late, or
/// finding it unneeded in the end, calls for another attempt.
struct LearnedSources {
    std::map<spec::PackageName, spec::DirectUrl> bound;
    /// Tried, and of no use: a version that depends on one of these is not a candidate.
    std::set<std::string> refused;
};

/// Thrown once `LearnedSources` has changed under a running attempt.
struct StartOver : std::exception {};

/// The problem sorted by name, for one attempt at solving it.
class Projects {
public:
    /// Reads the sources that have no name yet. `buildable`, if given, names the only packages that may come from an
    /// index's source archive.
    Projects(const ResolveContext& context, LearnedSources& learned, const std::set<spec::PackageName>* buildable);

    [[nodiscard]] const ResolveContext& context() const noexcept { return context_; }
    Project& get(const spec::PackageName& name);
    /// Before the first `get` of that name.
    void make_best_effort(const spec::PackageName& name) { rules_[name].best_effort = true; }

    /// The problem's requirements that apply and must be met, in order.
    [[nodiscard]] const std::vector<Edge>& demands() const noexcept { return demands_; }
    /// For each requirement or constraint that yields, its edges.
    [[nodiscard]] const std::vector<std::vector<Edge>>& yielding() const noexcept { return yielding_; }
    [[nodiscard]] std::vector<Edge> constraints_on(const spec::PackageName& name) const;

    /// What a release needs here, or what one of its extras adds, with overrides applied.
    [[nodiscard]] std::vector<Edge> edges(const Release& release, const std::optional<spec::PackageName>& extra) const;
    /// What it needs with all of `extras`.
    [[nodiscard]] std::vector<Edge> edges_with(const Release& release,
                                               const std::vector<spec::PackageName>& extras) const;
    /// Makes a dependency's URL its package's source. False if another URL is, or it was refused.
    /// May throw `StartOver`.
    bool adopt_source(const Edge& edge, const Release& dependent);
    /// For an adapted goal, has the search for its package start where `edge` says. `dependent` is null for a demand.
    void note_start(const Edge& edge, const Release* dependent);

private:
    [[nodiscard]] Edge adapted(Edge edge) const;
    spec::PackageName name_of(const spec::UserRequirement& requirement);
    /// Notes the requirement's source, pins and hashes.
    Edge register_demand(const Demand& wanted, const spec::PackageName& name, bool constraint_only);
    void append_with_overrides(Edge edge, std::vector<Edge>& edges) const;

    const ResolveContext& context_;
    LearnedSources& learned_;
    const std::set<spec::PackageName>* buildable_;
    std::map<spec::PackageName, ProjectRules> rules_;
    std::map<spec::PackageName, Project> projects_;
    std::vector<Edge> demands_;
    std::vector<std::vector<Edge>> yielding_;
    std::multimap<spec::PackageName, Edge> constraints_;
    /// A name whose overrides are all for other platforms has an empty list, and is dropped.
    std::map<spec::PackageName, std::vector<spec::Requirement>> overrides_;
    std::set<spec::PackageName> requested_;
    /// Those on which the user's limits overrule what packages ask.
    std::set<spec::PackageName> overruled_;
};

} // namespace rwheel::resolver
