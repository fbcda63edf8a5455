#include "resolver/assembly.h"

#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::resolver {
namespace {

/// Says why each version newer than the chosen one was not taken.
class Hindsight {
public:
    Hindsight(const Chosen& choice, const Resolution& resolution, const Projects& projects)
        : choice_(choice), project_(*choice.project), resolution_(resolution), projects_(projects) {
        if (project_.lookup() == nullptr) {
            return;
        }
        for (const Edge& edge : resolution.find(project_.name())->edges) {
            if (const spec::SpecifierSet& specifier = edge.dependency.requirement.specifier; !specifier.empty()) {
                limits_.push_back({specifier.to_set(), edge.to_string(), !edge.from && edge.dependency.reason.empty()});
            }
        }
    }

    [[nodiscard]] std::vector<PassedOver> passed_over() const {
        std::vector<PassedOver> groups;
        for (const spec::Version& version : project_.versions()) {
            if (version <= choice_.version) {
                break;
            }
            std::string why = reason(version);
            const auto group = std::ranges::find(groups, why, &PassedOver::reason);
            (group == groups.end() ? groups.emplace_back(PassedOver{.reason = std::move(why)}) : *group)
                .versions.push_back(version);
        }
        return groups;
    }

private:
    struct Limit {
        spec::VersionSet allowed;
        std::string text;
        bool is_users;
    };

    [[nodiscard]] std::string reason(const spec::Version& version) const {
        const Context& context = projects_.context();
        // An obstacle comes before the limits of dependents, which may only follow from the version that was chosen.
        const auto limit =
            std::ranges::find_if(limits_, [&](const Limit& it) { return !it.allowed.contains(version); });
        if (limit != limits_.end() && limit->is_users) {
            return limit->text;
        }
        if (const auto obstacle = project_.obstacle(version)) {
            return "it " + obstacle->text;
        }
        if (limit != limits_.end()) {
            return limit->text;
        }
        if (const Release* release = project_.examined(version)) {
            return clash_of(*release);
        }
        if (const auto demotion = context.policy.demotion(project_.name(), version)) {
            return "it " + *demotion;
        }
        if (project_.rules().oldest_first) {
            return "the lowest version that fits is wanted";
        }
        if (version.is_prerelease() && context.problem.prereleases.of(project_.name()) != spec::Prereleases::Allowed &&
            !context.policy.welcomes_prereleases(project_.name())) {
            return "it is a pre-release";
        }
        if (!project_.examined(choice_.version)->artifact && !project_.rules().upgrade) {
            return "the installed version fits";
        }
        const auto preferred = context.problem.preferences.find(project_.name());
        if (preferred != context.problem.preferences.end() && preferred->second == choice_.version) {
            return "the version locked before still fits";
        }
        if (context.problem.prefer_binary && project_.wheel_of(version) == nullptr) {
            return "it has no wheel, and wheels are preferred";
        }
        return context.problem.indexes.strategy == IndexStrategy::UnsafeFirstMatch
                   ? "an earlier index has a version that fits"
                   : "it conflicts with the other packages";
    }

    [[nodiscard]] std::string clash_of(const Release& release) const {
        for (const Edge& edge : projects_.edges_with(release, choice_.extras)) {
            const ResolvedPackage* other = resolution_.find(edge.dependency.requirement.name);
            if (other != nullptr && other->name() != project_.name() &&
                !edge.dependency.requirement.specifier.contains(other->version())) {
                return fmt::format("it does not accept {} {}", other->name(), other->version());
            }
        }
        return "its dependencies conflict with the other packages, or cannot be had";
    }

    const Chosen& choice_;
    Project& project_;
    const Resolution& resolution_;
    const Projects& projects_;
    std::vector<Limit> limits_;
};

bool provides_extra(const Release& release, const spec::PackageName& extra) {
    return std::ranges::count(release.metadata.extras, extra) > 0 ||
           std::ranges::any_of(release.dependencies, [&](const Dependency& dependency) {
               return std::ranges::count(dependency.requirement.marker.extras_named(), extra) > 0;
           });
}

void add_warnings(const Chosen& choice, Resolution& resolution) {
    const auto warn = [&](std::string text) { base::add_once(resolution.warnings, std::move(text)); };
    Project& project = *choice.project;
    const Release& release = *project.examined(choice.version);
    const std::string subject = fmt::format("{} {}", project.name(), choice.version);
    for (const spec::PackageName& extra : choice.extras) {
        if (!provides_extra(release, extra)) {
            warn(fmt::format("{} has no extra named `{}`", subject, extra));
        }
    }
    if (release.artifact && release.artifact->file && release.artifact->file->yanked) {
        const std::string& reason = *release.artifact->file->yanked;
        warn(fmt::format("{} was yanked{}", subject, reason.empty() ? "" : ": " + reason));
    }
    if (const auto& obstacle = project.installed_obstacle()) {
        resolution.notes.push_back(fmt::format("the installed {} {} {}", project.name(),
                                               project.rules().installed->metadata.version, obstacle->text));
    }
    if (const Lookup* lookup = project.lookup()) {
        std::ranges::for_each(lookup->warnings, warn);
        std::ranges::copy(lookup->notes, std::back_inserter(resolution.notes));
    }
    for (const auto& [version, outcome] : project.all_examined()) {
        const auto* obstacle = std::get_if<Obstacle>(&outcome);
        if (obstacle != nullptr && obstacle->kind == Obstacle::Kind::Damaged) {
            warn(fmt::format("passed over {} {}, which {}", project.name(), version, obstacle->text));
        }
    }
}

} // namespace

Resolution assemble(const std::vector<Chosen>& chosen, std::vector<Edge> bystander_edges, Projects& projects) {
    Resolution resolution;
    std::vector<Edge> edges = projects.demands();
    for (const Chosen& choice : chosen) {
        const Release& release = *choice.project->examined(choice.version);

        ResolvedPackage& package = resolution.packages.emplace_back(ResolvedPackage{
            release.metadata, release.artifact, choice.extras, projects.is_requested(release.metadata.name)});
        if (const Lookup* lookup = choice.project->lookup(); lookup != nullptr && release.artifact) {
            const auto own = lookup->reasons_by_index.find(release.artifact->file->index);
            package.index_reason = own != lookup->reasons_by_index.end() ? own->second : lookup->reason;
            package.index = *std::ranges::find(lookup->searched, release.artifact->file->index, &index::Location::url);
        } else if (release.artifact && !release.artifact->direct) {
            package.index_reason = "the lock file names it";
        }
        for (Edge& edge : projects.edges_with(release, choice.extras)) {
            if (choice.project->follows_dependencies(edge.from_extra.has_value())) {
                edges.push_back(std::move(edge));
            }
        }
        std::ranges::move(projects.constraints_on(release.metadata.name), std::back_inserter(edges));
    }
    std::ranges::move(bystander_edges, std::back_inserter(edges));
    for (Edge& edge : edges) {
        const spec::PackageName& name = edge.dependency.requirement.name;
        const auto target = std::ranges::lower_bound(resolution.packages, name, {}, &ResolvedPackage::name);
        if (target != resolution.packages.end() && target->name() == name) {
            target->edges.push_back(std::move(edge));
        }
    }
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        resolution.packages[i].passed_over = Hindsight(chosen[i], resolution, projects).passed_over();
        add_warnings(chosen[i], resolution);
    }
    return resolution;
}

} // namespace rwheel::resolver
