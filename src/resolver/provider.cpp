#include "resolver/provider.h"

#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "resolver/explanation.h"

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

enum class Fate : std::uint64_t { Dropped, Loosened, Kept };

Version guard_version(Fate fate) {
    return Version::from_release({static_cast<std::uint64_t>(fate)});
}

Term has_fate(PackageId guard, Fate fate) {
    return {guard, true, VersionSet::exactly(guard_version(fate))};
}

Edge replacement_edge(const Guard& guard) {
    const std::string reason = fmt::format("the installed {} no longer fits: {}", guard.version, guard.clashes.front());
    return {.dependency = {{guard.name}, reason}, .asker = Asker::Catalogue};
}

} // namespace

PythonProvider::PythonProvider(Projects& projects, std::vector<Guard> guards)
    : projects_(projects), guards_(std::move(guards)), prefetcher_(projects) {
    for (const std::vector<Edge>& edges : projects.yielding()) {
        guards_.push_back({Guard::Kind::Demand, edges.front().name(), edges.front().dependency.strength, edges});
    }
    std::ranges::stable_sort(guards_, std::greater{}, [](const Guard& it) { return it.strength.rank; });
}

std::vector<Fact> PythonProvider::requirements() {
    // Any line of a repository moves before another is left out.
    std::map<const Guard*, PackageId> presence;
    for (const Guard& guard : guards_) {
        if (guard.kind == Guard::Kind::Demand && guard.strength.rank == Rank::Application && guard.strength.may_drop &&
            !guard.needs.front().dependency.constraint_only) {
            new_facts_.push_back(fact({{presence[&guard] = add_node({}, Tier::Guard), false, VersionSet::all()}}, {}));
        }
    }
    // That a package works is one matter, and that it keeps its version another. So it has a node for each.
    std::vector<PackageId> replaceable;
    for (const Guard& guard : guards_) {
        if (guard.kind == Guard::Kind::Package && guard.strength.may_loosen) {
            replaceable.push_back(add_node({}, Tier::Guard));
            new_facts_.push_back(fact({{replaceable.back(), false, VersionSet::all()}}, {}));
        } else {
            add_guard(guard);
        }
        if (const auto stays = presence.find(&guard); stays != presence.end()) {
            new_facts_.push_back(
                fact({has_fate(stays->second, Fate::Kept), has_fate(nodes_.size() - 1, Fate::Dropped)}, {}));
        }
    }
    auto works = replaceable.begin();
    for (const Guard& guard : guards_) {
        if (guard.kind == Guard::Kind::Package && guard.strength.may_loosen) {
            add_guard(guard);
            new_facts_.push_back(
                fact({has_fate(*works++, Fate::Kept), has_fate(nodes_.size() - 1, Fate::Dropped)}, {}));
        }
    }
    for (const Edge& edge : projects_.demands()) {
        require({}, {.edge = edge});
    }
    std::vector<Edge> needs;
    for (const Guard& guard : guards_) {
        if (guard.kind == Guard::Kind::Demand && !guard.needs.front().dependency.constraint_only) {
            prefetcher_.expect(needs.emplace_back(guard.needs.front()).dependency.requirement);
        }
    }
    std::ranges::for_each(needs, [&](const Edge& need) { rule_out_absent(need); });
    return std::exchange(new_facts_, {});
}

void PythonProvider::add_guard(const Guard& guard) {
    const PackageId node = add_node({.guard = &guard}, Tier::Guard);
    VersionSet fates = has_fate(node, Fate::Kept).versions;
    fates = guard.strength.may_loosen ? fates.union_with(has_fate(node, Fate::Loosened).versions) : fates;
    fates = guard.strength.may_drop ? fates.union_with(has_fate(node, Fate::Dropped).versions) : fates;
    new_facts_.push_back(fact({{node, false, std::move(fates)}}, {}));
    if (guard.kind == Guard::Kind::Package) {
        projects_.make_best_effort(guard.name);
        package_guards_.emplace(guard.name, node);
    } else if (guard.dependent) {
        dependency_guards_.emplace(std::pair(*guard.dependent, guard.name), node);
    }
}

/// To learn this only when the package's turn comes would take back every decision, once for each such demand.
void PythonProvider::rule_out_absent(const Edge& need) {
    for (const VersionSet& allowed : {need.specifier().to_set(), VersionSet::all()}) {
        auto choice = choose(node_of(need.name()), allowed);
        if (std::holds_alternative<Version>(choice)) {
            return;
        }
        new_facts_.push_back(std::get<Fact>(std::move(choice)));
    }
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
    const spec::Requirement& requirement = edge.dependency.requirement;
    const bool constraint_only = edge.dependency.constraint_only;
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
        const auto guard = package_guards_.find(requirement.name);
        if (edge.from && guard != package_guards_.end() && !allowed.contains(nodes_[guard->second].guard->version)) {
            terms.push_back(has_fate(guard->second, Fate::Kept));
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
        if (premise.project == nullptr || premise.edge->dependency.strength.yields()) {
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
    const Node& node = nodes_[package];
    if (node.project == nullptr || node.extra) {
        for (const Fate fate : {Fate::Kept, Fate::Loosened, Fate::Dropped}) {
            if (allowed.contains(guard_version(fate))) {
                return guard_version(fate);
            }
        }
        return fact({{package, true, allowed}}, {});
    }
    try {
        return choose_release(package, allowed);
    } catch (base::Error& error) {
        error.culprits = {node.project->name().to_string()};
        throw;
    }
}

std::variant<Version, Fact> PythonProvider::choose_release(PackageId package, const VersionSet& allowed) {
    Project& project = *nodes_[package].project;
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
    if (node.project == nullptr) {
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
    } catch (base::Error& error) {
        error.culprits = {project.name().to_string()};
        const auto latest = std::find_if(premises_.rbegin(), premises_.rend(), [&](const Premise& premise) {
            return premise.project != nullptr && premise.project != &project && premise.edge &&
                   !premise.edge->dependency.constraint_only &&
                   premise.edge->dependency.requirement.name == project.name();
        });
        if (error.kind() != base::ErrorKind::BadInput || latest == premises_.rend()) {
            throw;
        }
        throw error.with_detail(fmt::format("it was tried because {}", *latest->edge));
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
        projects_.note_start(edge, &release);
        const bool refused = !projects_.adopt_source(edge, release);
        Premise premise{&project, conditions.front().versions, std::move(edge), refused};
        const Strength& strength = premise.edge->dependency.strength;
        const auto guard = strength.yields() ? dependency_guards_.find({project.name(), premise.edge->name()})
                                             : dependency_guards_.end();
        if (refused) {
            new_facts_.push_back(fact(conditions, std::move(premise)));
        } else if (guard == dependency_guards_.end()) {
            require(conditions, premise);
        } else {
            if (std::vector<Term> while_loose = conditions; strength.may_loosen || !strength.may_drop) {
                if (strength.may_drop) {
                    while_loose.push_back(has_fate(guard->second, Fate::Loosened));
                }
                require(while_loose, {&project, premise.versions, premise.edge->loosened()});
            }
            std::vector<Term> while_kept = conditions;
            while_kept.push_back(has_fate(guard->second, Fate::Kept));
            require(while_kept, premise);
        }
    }
}

void PythonProvider::examine_guard(PackageId node, const Version& choice) {
    const Guard* guard = nodes_[node].guard;
    const Term condition{node, true, VersionSet::exactly(choice)};
    // An index that has never had the release may have another project of that name.
    if (guard != nullptr && guard->strength.rank == Rank::Application && choice == guard_version(Fate::Loosened) &&
        projects_.get(guard->name).has_none_within(guard->needs.front().specifier())) {
        new_facts_.push_back(fact({condition}, {}));
        return;
    }
    if (guard == nullptr || guard->dependent || choice == guard_version(Fate::Dropped)) {
        return;
    }
    if (choice == guard_version(Fate::Kept) || guard->kind == Guard::Kind::Demand) {
        for (const Edge& need : guard->needs) {
            require({condition}, {.edge = choice == guard_version(Fate::Kept) ? need : need.loosened()});
        }
        return;
    }
    new_facts_.push_back(fact({condition, {node_of(guard->name), false, guard->replacements}}, {}));
    for (const spec::PackageName& extra : guard->extras) {
        new_facts_.push_back(fact({condition, {node_of(guard->name, extra), false, VersionSet::all()}}, {}));
    }
}

void PythonProvider::conflict(PackageId tried, PackageId affected, const std::vector<Term>& terms) {
    std::vector<PackageId> culprits;
    for (const Term& term : terms) {
        const Node& node = nodes_[term.package];
        if (node.project != nullptr && !node.extra && node.project != nodes_[affected].project) {
            culprits.push_back(term.package);
        }
    }
    order_.conflict(tried, culprits);
}

std::vector<Chosen> PythonProvider::chosen(const pubgrub::Selection& selection) const {
    std::vector<Chosen> result;
    for (const auto& [package, version] : selection) {
        const Node& node = nodes_[package];
        if (node.project == nullptr || node.extra) {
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

void PythonProvider::solved(const pubgrub::Selection& selection,
                            const std::function<std::vector<pubgrub::PremiseId>(const Term&)>& proof_of) {
    for (const auto& [node, fate] : selection) {
        const Guard* guard = nodes_[node].guard;
        const bool is_loosened = fate == guard_version(Fate::Loosened);
        if (guard == nullptr) {
            continue;
        }
        if (fate == guard_version(Fate::Kept) && !guard->dependent) {
            std::ranges::copy(guard->needs, std::back_inserter(guarded_edges_));
        } else if (fate != guard_version(Fate::Kept) && (guard->kind == Guard::Kind::Demand || guard->dependent)) {
            concessions_.push_back(
                {guard->needs.front(), is_loosened, explained(proof_of(has_fate(node, Fate::Kept).negated()))});
        }
        if (is_loosened && !guard->dependent) {
            guarded_edges_.push_back(guard->kind == Guard::Kind::Demand ? guard->needs.front().loosened()
                                                                        : replacement_edge(*guard));
        }
    }
}

NoSolution PythonProvider::explained(const std::vector<pubgrub::PremiseId>& proof) const {
    std::vector<Premise> used;
    for (const pubgrub::PremiseId id : proof) {
        if (premises_[id].project != nullptr || premises_[id].edge) {
            used.push_back(premises_[id]);
        }
    }
    return explain(used, projects_);
}

} // namespace rwheel::resolver
