#include "resolver/projects.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/url_text.h"

#include <algorithm>

namespace rwheel::resolver {

using spec::PackageName;

Projects::Projects(const ResolveContext& context, LearnedSources& learned, const std::set<PackageName>* buildable)
    : context_(context), learned_(learned), buildable_(buildable) {
    const Problem& problem = context.problem;
    const auto applies = [&](const spec::UserRequirement& r) { return r.marker.evaluate(context.target.markers()); };
    for (const InstalledPackage& package : problem.installed) {
        rules_[package.metadata.name].installed = &package;
    }
    for (const Demand& demand : problem.overrides) {
        const PackageName name = name_of(demand);
        std::vector<spec::Requirement> replacements = overrides_[name];
        overrides_.erase(name);
        if (applies(demand)) {
            replacements.push_back(register_demand(demand, name, false).dependency.requirement);
        }
        overrides_[name] = std::move(replacements);
    }
    for (const Demand& demand : problem.requirements) {
        if (!applies(demand)) {
            continue;
        }
        const PackageName name = name_of(demand);
        append_with_overrides(register_demand(demand, name, false),
                              demand.strength.yields() ? yielding_.emplace_back() : demands_);
        if (demand.is_users()) {
            requested_.insert(name);
            rules_[name].upgrade = problem.upgrade_requested;
        }
        if (problem.is_lenient && demand.is_users() && !demand.specifier.empty()) {
            overruled_.insert(name);
        }
    }
    for (const Demand& demand : problem.constraints) {
        if (!applies(demand)) {
            continue;
        }
        const PackageName name = name_of(demand);
        if (Edge edge = register_demand(demand, name, true); demand.strength.yields()) {
            yielding_.push_back({std::move(edge)});
        } else {
            constraints_.emplace(name, std::move(edge));
        }
    }
    std::erase_if(yielding_, [](const std::vector<Edge>& it) { return it.empty(); });
}

PackageName Projects::name_of(const spec::UserRequirement& requirement) try {
    if (requirement.name) {
        return *requirement.name;
    }
    for (const InstalledPackage& package : context_.problem.installed) {
        const bool is_folder = requirement.source->kind == spec::DirectUrl::Kind::Directory;
        if (!is_folder && package.source && package.source->same_source(*requirement.source)) {
            return package.metadata.name;
        }
    }
    Artifact artifact = Artifact::at(*requirement.source);
    artifact.allowed_hashes = requirement.hashes;
    artifact.config_settings = requirement.config_settings;
    return context_.sources.metadata(artifact).name;
} catch (base::Error& error) {
    error.culprits = {requirement.source->url};
    throw;
}

Edge Projects::register_demand(const Demand& wanted, const PackageName& name, bool constraint_only) {
    ProjectRules& rules = rules_[name];
    if (wanted.source && !overrides_.contains(name)) {
        if (rules.source && !rules.source->same_source(*wanted.source)) {
            rules.contradiction = base::not_found(fmt::format("{} is required from two places, {} and {} ({})", name,
                                                              *rules.source, *wanted.source, wanted.origin),
                                                  "remove one of them, or choose one with --override");
        } else if (!rules.source || wanted.source->editable) {
            rules.source = wanted.source;
            rules.locked_index = wanted.locked_index;
            rules.locked_version = wanted.locked_index ? wanted.specifier.pinned_version() : std::nullopt;
        }
    }
    rules.is_locked = rules.is_locked || (wanted.is_locked && !overrides_.contains(name));
    if (wanted.specifier.pinned_version()) {
        rules.files.pins.push_back(wanted.specifier);
    }
    if (std::vector<spec::FileHash>& allowed = rules.files.hashes; allowed.empty()) {
        allowed = wanted.hashes;
    } else if (std::ranges::find_first_of(allowed, wanted.hashes) != allowed.end()) {
        std::erase_if(allowed, [&](const spec::FileHash& hash) { return !base::has(wanted.hashes, hash); });
    } else if (!wanted.hashes.empty()) {
        rules.contradiction = base::bad_input(
            fmt::format("{}: no hash of {} there is among those that another line gives it", wanted.origin, name),
            "a file must match every line, so give them the same hashes");
    }
    std::ranges::copy(wanted.config_settings, std::back_inserter(rules.config_settings));
    Edge edge = Edge::of(wanted, name, constraint_only);
    note_start(edge, nullptr);
    return edge;
}

void Projects::note_start(const Edge& edge, const Release* dependent) {
    const auto& adaptation = context_.problem.adaptation;
    if (!adaptation || edge.from == edge.name()) {
        return;
    }
    StartingPoint& start = context_.starts[edge.name()];
    if (const spec::SpecifierSet& limit =
            edge.dependency.given_up.empty() ? edge.specifier() : edge.dependency.given_up;
        !limit.empty() && (edge.is_users() || edge.rank() == Rank::Application)) {
        start.limit = limit;
    }
    if (!adaptation->date || edge.dependency.constraint_only) {
        return;
    }
    std::int64_t date = std::max(*adaptation->date, date_of_wheels_for(context_.target.python()));
    if (dependent != nullptr) {
        const auto& artifact = dependent->artifact;
        const bool is_listed = artifact && artifact->file && !artifact->direct;
        date = std::max(context_.starts[*edge.from].date().value_or(date),
                        is_listed ? artifact->file->upload_time.value_or(INT64_MAX) : 0);
    }
    start.dates.insert_or_assign(edge.from.value_or(edge.name()), date);
}

Edge Projects::adapted(Edge edge) const {
    const auto& adaptation = context_.problem.adaptation;
    const auto own = adaptation ? rules_.find(*edge.from) : rules_.end();
    if (own == rules_.end() || !edge.dependency.reason.empty() || !edge.dependency.requirement.url.empty()) {
        return edge;
    }
    const ProjectRules& rules = own->second;
    const auto& source = rules.source || rules.installed == nullptr ? rules.source : rules.installed->source;
    const bool is_folder = source && source->kind == spec::DirectUrl::Kind::Directory;
    const bool is_firm = adaptation->is_firm(edge.name());
    // The torch set follows the repository's own lines if it has any, and a checkout has no other release to move to.
    const auto names_set = [&](const Demand& it) { return it.name && adaptation->is_firm(*it.name); };
    const bool yields = !is_firm ? is_folder
                                 : (source && source->kind == spec::DirectUrl::Kind::Git) ||
                                       (is_folder && std::ranges::any_of(context_.problem.requirements, names_set));
    if (!yields) {
        return edge;
    }
    edge.dependency.strength = {Rank::Application, true, !is_firm};
    return adaptation->given_up.contains(Adaptation::text_of(edge.name(), edge.specifier())) ? edge.loosened() : edge;
}

Project& Projects::get(const PackageName& name) {
    if (const auto found = projects_.find(name); found != projects_.end()) {
        return found->second;
    }
    const Problem& problem = context_.problem;
    ProjectRules rules = rules_[name];
    if (const auto learned = learned_.bound.find(name); learned != learned_.bound.end()) {
        rules.source = learned->second;
    }
    rules.upgrade = rules.upgrade || problem.upgrade.contains(name);
    rules.oldest_first = problem.preference == Preference::Lowest ||
                         (problem.preference == Preference::LowestDirect && requested_.contains(name));
    rules.files.follow(name, problem, problem.formats, problem.prereleases);
    rules.files.sources = rules.files.sources && (buildable_ == nullptr || buildable_->contains(name));
    // Some cards have only nightly builds, and it is not the user who chose those.
    rules.files.prereleases = rules.files.prereleases || context_.policy.welcomes_prereleases(name);
    return projects_.try_emplace(name, name, std::move(rules), context_).first->second;
}

std::vector<Edge> Projects::constraints_on(const PackageName& name) const {
    std::vector<Edge> edges;
    for (auto [entry, end] = constraints_.equal_range(name); entry != end; ++entry) {
        edges.push_back(entry->second);
    }
    return edges;
}

void Projects::append_with_overrides(Edge edge, std::vector<Edge>& edges) const {
    const spec::Requirement& written = edge.dependency.requirement;
    const auto found = overrides_.find(written.name);
    if (found == overrides_.end() || edge.from == written.name ||
        (edge.from && context_.problem.scoped_overrides.replaces(*edge.from, edge.from_version, written.name))) {
        edges.push_back(std::move(edge));
        return;
    }
    for (const spec::Requirement& replacement : found->second) {
        Edge& added = edges.emplace_back(edge);
        added.dependency.reason = fmt::format("an override replaces {}{}", written.name, written.specifier);
        added.dependency.requirement = replacement;
    }
}

std::vector<Edge> Projects::edges(const Release& release, const std::optional<PackageName>& extra) const {
    const spec::MarkerEnvironment& environment = context_.target.markers();
    const spec::MarkerSelection selection{.extra = extra ? extra->to_string() : ""};
    std::vector<Edge> edges;
    for (const Dependency& dependency : release.dependencies) {
        const spec::Marker& marker = dependency.requirement.marker;
        if (marker.evaluate(environment, selection) && !(extra && marker.evaluate(environment))) {
            Edge edge{dependency, release.metadata.name, release.metadata.version, extra};
            if (overruled_.contains(edge.name()) && !dependency.strength.yields()) {
                edge.dependency.strength = {Rank::Overruled, true};
            }
            append_with_overrides(adapted(std::move(edge)), edges);
        }
    }
    if (const auto dependent = projects_.find(release.metadata.name); dependent != projects_.end()) {
        if (const auto& home = dependent->second.added_home()) {
            for (const Edge& edge : edges) {
                context_.dependents_homes.try_emplace(edge.dependency.requirement.name, *home);
            }
        }
    }
    return edges;
}

std::vector<Edge> Projects::edges_with(const Release& release, const std::vector<PackageName>& extras) const {
    std::vector<Edge> all = edges(release, std::nullopt);
    for (const PackageName& extra : extras) {
        std::ranges::move(edges(release, extra), std::back_inserter(all));
    }
    return all;
}

bool Projects::adopt_source(const Edge& edge, const Release& dependent) {
    const spec::Requirement& requirement = edge.dependency.requirement;
    const ProjectRules& given = rules_[requirement.name];
    // The user's own choice of source wins, and so does what is installed beside an installed dependent.
    if (requirement.url.empty() || given.source || (!dependent.artifact && given.installed != nullptr)) {
        return true;
    }
    const auto home = dependent.artifact ? base::file_url_path(dependent.artifact->url()) : base::Path();
    const auto source = spec::DirectUrl::parse(requirement.url, home.value_or(base::Path()));
    const bool reaches_into_this_machine =
        source && !home && source->url.starts_with("file:") && !dependent.artifact->direct;
    if (!source || reaches_into_this_machine || learned_.refused.contains(source->to_string())) {
        return false;
    }
    const auto [binding, is_new] = learned_.bound.try_emplace(requirement.name, *source);
    if (is_new) {
        Project& project = get(requirement.name);
        if (project.was_chosen_from()) {
            throw StartOver();
        }
        project.bind_to(*source);
    }
    return binding->second.same_source(*source);
}

} // namespace rwheel::resolver
