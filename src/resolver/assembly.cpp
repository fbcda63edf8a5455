#include "resolver/assembly.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "resolver/hindsight.h"

#include <algorithm>

namespace rwheel::resolver {
namespace {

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

Resolution assemble(const PythonProvider& provider, const pubgrub::Selection& selection, Projects& projects) {
    const std::vector<Chosen> chosen = provider.chosen(selection);
    Resolution resolution{.concessions = provider.concessions()};
    std::vector<Edge> edges = projects.demands();
    for (const Chosen& choice : chosen) {
        const Release& release = *choice.project->examined(choice.version);

        ResolvedPackage& package =
            resolution.packages.emplace_back(ResolvedPackage{release.metadata, release.artifact, choice.extras});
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
    std::ranges::copy(provider.guarded_edges(), std::back_inserter(edges));
    for (Edge& edge : edges) {
        const auto target = std::ranges::lower_bound(resolution.packages, edge.name(), {}, &ResolvedPackage::name);
        const bool is_there = target != resolution.packages.end() && target->name() == edge.name();
        const auto is_its_own = [&](const Concession& it) {
            return it.edge.from == edge.from && it.edge.name() == edge.name();
        };
        if (edge.from && edge.dependency.strength.yields() && is_there &&
            !edge.specifier().contains(target->version())) {
            // Its guard was made for whichever release a proof had named.
            if (const auto own = std::ranges::find_if(resolution.concessions, is_its_own);
                own != resolution.concessions.end()) {
                own->edge = edge;
            }
            edge = edge.loosened();
        }
        if (is_there) {
            target->requested = target->requested || (edge.is_users() && !edge.dependency.constraint_only);
            target->edges.push_back(std::move(edge));
        }
    }
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        resolution.packages[i].passed_over = passed_over_for(resolution.packages[i], resolution, projects);
        add_warnings(chosen[i], resolution);
    }
    return resolution;
}

} // namespace rwheel::resolver
