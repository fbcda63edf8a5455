#include "resolver/provider.h"

#include "base/os/interrupt.h"
#include "base/text/format.h"

#include <algorithm>
#include <utility>

namespace rwheel::resolver {
namespace {

using pubgrub::Fact;
using pubgrub::PackageId;
using pubgrub::Term;
using spec::Version;
using spec::VersionSet;
using Tier = DecisionOrder::Tier;

enum class Fate : std::uint64_t { Broken, Replaced, Kept };

Version guard_version(Fate fate) {
    return Version::from_release({static_cast<std::uint64_t>(fate)});
}

Edge replacement_edge(const Bystander& bystander) {
    const std::string reason =
        fmt::format("the installed {} no longer fits: {}", bystander.version, bystander.clashes.front());
    return {.dependency = {{bystander.name}, reason}};
}

} // namespace

PythonProvider::PythonProvider(Projects& projects, const std::vector<Bystander>& bystanders)
    : projects_(projects), bystanders_(bystanders), prefetcher_(projects) {}

std::vector<Fact> PythonProvider::requirements() {
    for (const Bystander& bystander : bystanders_) {
        const PackageId guard = add_node({.bystander = &bystander}, Tier::Guard);
        if (bystander.is_package()) {
            projects_.make_best_effort(bystander.name);
            guards_.emplace(bystander.name, guard);
        }
        new_facts_.push_back(fact({{guard, false, VersionSet::all()}}, {}));
    }
    for (const Edge& edge : projects_.demands()) {
        require({}, {.edge = edge});
    }
    return std::exchange(new_facts_, {});
}

PackageId PythonProvider::add_node(Node node, Tier tier) {
    nodes_.push_back(std::move(node));
    order_.raise(nodes_.size() - 1, tier);
    return nodes_.size() - 1;
}

PackageId PythonProvider::node_of(const spec::PackageName& name, const std::optional<spec::PackageName>& extra) {
    const auto [entry, is_new] = ids_.try_emplace(extra ? fmt::format("{}[{}]", name, *extra) : name.to_string());
    if (is_new) {
        entry->second = add_node({&projects_.get(name), extra}, extra ? Tier::Extra : Tier::Ordinary);
        for (Edge& constraint : extra ? std::vector<Edge>() : projects_.constraints_on(name)) {
            require({}, {.edge = std::move(constraint)});
        }
    }
    return entry->second;
}

Fact PythonProvider::fact(std::vector<Term> terms, Premise premise) {
    premises_.push_back(std::move(premise));
    return {std::move(terms), premises_.size() - 1};
}

std::vector<Term> PythonProvider::violations(const Edge& edge) {
    const auto& [requirement, reason, constraint_only, may_yield] = edge.dependency;
    const PackageId package = node_of(requirement.name);
    VersionSet allowed = requirement.specifier.to_set();
    if (nodes_[package].project->rules().source) {
        order_.raise(package, Tier::Direct);
    } else if (requirement.specifier.pinned_version() && edge.from != requirement.name &&
               !(constraint_only && edge.from)) {
        order_.raise(package, Tier::Pinned);
    }

    std::vector<Term> terms;
    if (constraint_only) {
        terms.push_back({package, true, allowed.complement()});
        const auto guard = guards_.find(requirement.name);
        if (edge.from && guard != guards_.end() && !allowed.contains(nodes_[guard->second].bystander->version)) {
            terms.push_back({guard->second, true, VersionSet::exactly(guard_version(Fate::Kept))});
        }
        return terms;
    }
    if (edge.from != requirement.name) {
        prefetcher_.expect(requirement);
    }
    terms.push_back({package, false, std::move(allowed)});
    for (const spec::PackageName& extra : requirement.extras) {
        terms.push_back({node_of(requirement.name, extra), false, VersionSet::all()});
    }
    return terms;
}

void PythonProvider::require(const std::vector<Term>& conditions, const Premise& premise) {
    for (Term& violation : violations(*premise.edge)) {
        std::vector<Term> terms;
        terms.reserve(conditions.size() + 1);
        terms.assign(conditions.begin(), conditions.end());
        terms.push_back(std::move(violation));
        Fact& added = new_facts_.emplace_back(fact(std::move(terms), premise));
        if (premise.project == nullptr) {
            continue;
        }
        // Versions with the same requirement share one fact, which shortens both the search and the proof.
        const Dependency& dependency = premise.edge->dependency;
        const std::string key =
            fmt::format("{} {} {} {} {}", conditions.back().package, added.terms.back().package,
                        dependency.requirement.specifier, dependency.constraint_only, dependency.reason);
        if (const auto [earlier, is_new] = merged_.try_emplace(key, added.premise); !is_new) {
            premises_.back().versions = premises_[earlier->second].versions.union_with(premise.versions);
            added.terms.front().versions = premises_.back().versions;
            added.supersedes = std::exchange(earlier->second, added.premise);
        }
    }
}

std::variant<Version, Fact> PythonProvider::choose(PackageId package, const VersionSet& allowed) {
    base::throw_if_interrupted();
    Node& node = nodes_[package];
    if (node.bystander != nullptr || node.extra) {
        for (const Fate fate : {Fate::Kept, Fate::Replaced, Fate::Broken}) {
            if (allowed.contains(guard_version(fate))) {
                return guard_version(fate);
            }
        }
        return fact({{package, true, allowed}}, {});
    }
    Project& project = *node.project;
    prefetcher_.wait_until([&] { return project.ready_to_choose(allowed); });
    const auto version = project.choose(allowed);
    if (!version) {
        return fact({{package, true, allowed}}, {&project, allowed});
    }
    const index::File* wheel = project.wheel_of(*version);
    if (wheel != nullptr && project.examined(*version) == nullptr) {
        prefetcher_.note_attempt(project, *version, allowed);
        prefetcher_.wait_until([&] { return projects_.context().client.prefetch_metadata(*wheel); });
    }
    return *version;
}

std::vector<Fact> PythonProvider::examine(PackageId package, const Version& version) {
    Node& node = nodes_[package];
    if (node.examined.contains(version)) {
        return {};
    }
    if (node.bystander != nullptr) {
        node.examined.insert(version);
        examine_guard(package, version);
    } else if (node.extra) {
        node.examined.insert(version);
        const PackageId project = node_of(node.project->name());
        nodes_[project].extras.push_back(package);
        for (const Version& known : nodes_[project].examined) {
            add_dependencies(project, known, package);
        }
    } else {
        examine_project(package, version);
    }
    return std::exchange(new_facts_, {});
}

/// The build that fails is often of a package that the user has never heard of, so the error says who needs it.
const Release* PythonProvider::read_release(Project& project, const Version& version) const {
    try {
        return project.examine(version);
    } catch (const base::Error& error) {
        const auto latest = std::find_if(premises_.rbegin(), premises_.rend(), [&](const Premise& premise) {
            return premise.project != nullptr && premise.project != &project && premise.edge &&
                   !premise.edge->dependency.constraint_only &&
                   premise.edge->dependency.requirement.name == project.name();
        });
        if (error.kind() != base::ErrorKind::BadInput || latest == premises_.rend()) {
            throw;
        }
        throw base::bad_input(fmt::format("{}\n  it was tried because {}", error.message(), *latest->edge),
                              error.hint());
    }
}

void PythonProvider::examine_project(PackageId package, const Version& version) {
    Node& node = nodes_[package];
    if (read_release(*node.project, version) == nullptr) {
        const VersionSet span = node.project->span(version);
        new_facts_.push_back(fact({{package, true, span}}, {node.project, span}));
        return;
    }
    node.examined.insert(version);
    add_dependencies(package, version, std::nullopt);
    for (const PackageId extra : node.extras) {
        add_dependencies(package, version, extra);
    }
}

void PythonProvider::add_dependencies(PackageId package, const Version& version, std::optional<PackageId> extra) {
    Project& project = *nodes_[package].project;
    if (!project.follows_dependencies(extra.has_value())) {
        return;
    }
    const Release& release = *project.examined(version);
    std::vector<Term> conditions{{package, true, project.span(version)}};
    if (extra) {
        conditions.push_back({*extra, true, VersionSet::all()});
    }
    for (Edge& edge : projects_.edges(release, extra ? nodes_[*extra].extra : std::nullopt)) {
        const bool refused = !projects_.adopt_source(edge, release);
        Premise premise{&project, conditions.front().versions, std::move(edge), refused};
        if (refused) {
            new_facts_.push_back(fact(conditions, std::move(premise)));
        } else {
            require(conditions, premise);
        }
    }
}

void PythonProvider::examine_guard(PackageId guard, const Version& choice) {
    const Bystander& bystander = *nodes_[guard].bystander;
    const Term condition{guard, true, VersionSet::exactly(choice)};
    if (choice == guard_version(Fate::Kept)) {
        for (const Edge& need : bystander.needs) {
            require({condition}, {.edge = need});
        }
    } else if (choice == guard_version(Fate::Replaced)) {
        new_facts_.push_back(fact({condition, {node_of(bystander.name), false, bystander.replacements}}, {}));
        for (const spec::PackageName& extra : bystander.extras) {
            new_facts_.push_back(fact({condition, {node_of(bystander.name, extra), false, VersionSet::all()}}, {}));
        }
    }
}

void PythonProvider::conflict(PackageId tried, PackageId affected, const std::vector<Term>& terms) {
    std::vector<PackageId> culprits;
    for (const Term& term : terms) {
        const Node& node = nodes_[term.package];
        if (node.bystander == nullptr && !node.extra && node.project != nodes_[affected].project) {
            culprits.push_back(term.package);
        }
    }
    order_.conflict(tried, culprits);
}

std::vector<Chosen> PythonProvider::chosen(const pubgrub::Selection& selection) const {
    std::vector<Chosen> result;
    for (const auto& [package, version] : selection) {
        const Node& node = nodes_[package];
        if (node.bystander != nullptr || node.extra) {
            continue;
        }
        Chosen& entry = result.emplace_back(Chosen{node.project, version});
        for (const PackageId extra : node.extras) {
            if (selection.contains(extra)) {
                entry.extras.push_back(*nodes_[extra].extra);
            }
        }
        std::ranges::sort(entry.extras);
    }
    std::ranges::sort(result, {}, [](const Chosen& entry) { return entry.project->name(); });
    return result;
}

std::vector<Edge> PythonProvider::bystander_edges(const pubgrub::Selection& selection) const {
    std::vector<Edge> edges;
    // The guards are the first nodes.
    for (PackageId guard = 0; guard < bystanders_.size(); ++guard) {
        const Bystander& bystander = bystanders_[guard];
        if (selection.at(guard) == guard_version(Fate::Kept)) {
            std::ranges::copy(bystander.needs, std::back_inserter(edges));
        } else if (selection.at(guard) == guard_version(Fate::Replaced)) {
            edges.push_back(replacement_edge(bystander));
        }
    }
    return edges;
}

std::vector<Premise> PythonProvider::premises(const pubgrub::Refutation& refutation) const {
    std::vector<Premise> used;
    for (const pubgrub::PremiseId id : refutation.premises()) {
        if (premises_[id].project != nullptr || premises_[id].edge) {
            used.push_back(premises_[id]);
        }
    }
    return used;
}

} // namespace rwheel::resolver
