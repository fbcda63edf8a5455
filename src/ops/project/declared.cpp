#include "ops/project/declared.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "ops/inputs/project_sources.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using base::Json;

/// A member's own source for a name hides the root's.
std::vector<spec::UvSource> sources_of(const Workspace& workspace, const spec::PyProject& file,
                                       const base::Path& folder) {
    std::vector<spec::UvSource> own = spec::UvSource::of(file, folder, workspace.file.tool("uv")["index"]);
    std::vector<spec::UvSource> inherited = spec::UvSource::of(workspace.file, workspace.root);
    std::erase_if(inherited, [&](const spec::UvSource& it) {
        return std::ranges::count(own, it.name, &spec::UvSource::name) > 0;
    });
    own.insert(own.end(), inherited.begin(), inherited.end());
    return own;
}

class Declarations {
public:
    Declarations(const Context& context, const Workspace& workspace, const ProjectParts& parts,
                 const spec::MarkerEnvironment& markers, Request& request)
        : workspace_(workspace), parts_(parts), markers_(markers), request_(request),
          sources_(request, context, markers) {}

    void add_all() {
        for (const spec::PackageName& group : workspace_.root_groups(parts_)) {
            add_group(workspace_.file, workspace_.root, group);
        }
        for (const spec::ProjectChoice& choice : workspace_.choose(parts_)) {
            const Project& project = *workspace_.project(choice.name);
            if (choice.with_dependencies) {
                add_project(project, {choice.extras.begin(), choice.extras.end()});
            }
            for (const spec::PackageName& group : choice.groups) {
                add_group(project.file, project.folder, group);
            }
        }
    }

private:
    void add_group(const spec::PyProject& file, const base::Path& folder, const spec::PackageName& group) {
        for (const spec::Requirement& requirement : group_of(file, group)) {
            if (requirement.marker.evaluate(markers_)) {
                add(requirement, file, folder, [&](const spec::UvSource& it) {
                    return it.extra.empty() && (it.group.empty() || group.is(it.group));
                });
            }
        }
    }

    /// Its requirements count as the user's own, so that they choose torch's backend and `--retarget` reaches them.
    void add_project(const Project& project, const std::vector<spec::PackageName>& extras) {
        const auto stated = project.file.static_dependencies();
        const bool is_new = !extras_.contains(project.name);
        if (!base::add_each_once(extras_[project.name], extras) && !is_new) {
            return;
        }
        const bool is_wanted =
            project.is_package() && (parts_.installs_project || project.folder != workspace_.current);
        if (!stated || (is_new && is_wanted)) {
            request_.wanted.requirements.push_back({.name = project.name,
                                                    .extras = stated ? std::vector<spec::PackageName>() : extras,
                                                    .source = {{.kind = spec::DirectUrl::Kind::Directory,
                                                                .url = base::file_url(project.folder),
                                                                .editable = true}},
                                                    .origin = {base::to_text(project.folder / "pyproject.toml")},
                                                    .is_locked = stated.has_value()});
        }
        if (!stated) {
            sources_.follow_project(project.folder, extras);
            return;
        }
        const std::vector<spec::PackageName> selected = extras_[project.name];
        for (const spec::Requirement& requirement : stated->requirements) {
            if (requirement.marker.applies(markers_, selected)) {
                add(requirement, project.file, project.folder, [&](const spec::UvSource& it) {
                    return it.group.empty() &&
                           (it.extra.empty() ||
                            std::ranges::count(selected, it.extra, &spec::PackageName::to_string) > 0);
                });
            }
        }
    }

    void add(spec::Requirement requirement, const spec::PyProject& file, const base::Path& folder,
             const std::function<bool(const spec::UvSource&)>& applies) {
        if (const Project* member = workspace_.project(requirement.name)) {
            add_project(*member, requirement.extras);
            return;
        }
        requirement.marker = {};
        spec::UserRequirement line = spec::UserRequirement::from(requirement, folder).value();
        line.origin = {base::to_text(folder / "pyproject.toml")};
        for (const spec::UvSource& source :
             request_.follows_uv_sources ? sources_of(workspace_, file, folder) : std::vector<spec::UvSource>()) {
            if (source.name == requirement.name && applies(source)) {
                sources_.bind(source, requirement.extras, folder);
            }
        }
        if (added_.insert(line.to_string()).second) {
            request_.wanted.requirements.push_back(std::move(line));
        }
    }

    const Workspace& workspace_;
    const ProjectParts& parts_;
    const spec::MarkerEnvironment& markers_;
    Request& request_;
    ProjectSources sources_;
    std::map<spec::PackageName, std::vector<spec::PackageName>> extras_;
    std::set<std::string> added_;
};

/// By name and extras, the versions that are allowed, or where it is from.
using Summary = std::map<std::string, std::set<std::string>>;

void summarise(const spec::Requirement& requirement, std::string_view place, Summary& summary) {
    const std::set<spec::PackageName> extras(requirement.extras.begin(), requirement.extras.end());
    std::set<std::string>& parts = summary[fmt::format(
        "{}{}", requirement.name, extras.empty() ? "" : fmt::format("[{}]", base::join(extras, ",")))];
    for (const spec::Specifier& clause : requirement.specifier.clauses()) {
        parts.insert(clause.to_string());
    }
    if (!place.empty()) {
        parts.emplace(place.substr(0, place.find_last_not_of('/') + 1));
    }
}

/// uv writes markers in a form of its own, so they are compared by what they select here.
Summary summary_of_locked(const Json& entries, const spec::MarkerEnvironment& markers,
                          const std::vector<spec::PackageName>& extras) {
    Summary summary;
    for (const Json& entry : entries.items()) {
        const std::string& marker = entry["marker"].text();
        const auto requirement = spec::Requirement::parse(
            fmt::format("{}[{}]{}{}{}", entry["name"].text(), base::join(entry["extras"].texts(), ","),
                        entry["specifier"].text(), marker.empty() ? "" : ";", marker));
        if (requirement && requirement->marker.applies(markers, extras)) {
            summarise(*requirement,
                      base::looks_like_url(entry["index"].text()) ? entry["index"].text() : entry["url"].text(),
                      summary);
        }
    }
    return summary;
}

Summary summary_of_declared(const Workspace& workspace, const std::vector<spec::Requirement>& requirements,
                            const std::vector<spec::UvSource>& sources, const spec::MarkerEnvironment& markers,
                            const std::vector<spec::PackageName>& extras) {
    Summary summary;
    for (spec::Requirement requirement : requirements) {
        if (!requirement.marker.applies(markers, extras)) {
            continue;
        }
        std::string place =
            requirement.url.starts_with("http") ? requirement.url.substr(0, requirement.url.find('#')) : "";
        for (const spec::UvSource& source : sources) {
            if (source.name == requirement.name && source.marker.evaluate(markers)) {
                const bool is_remote_file = source.direct && source.direct->kind == spec::DirectUrl::Kind::Archive &&
                                            source.direct->url.starts_with("http");
                requirement.specifier = source.index_url.empty() ? spec::SpecifierSet() : requirement.specifier;
                summarise(requirement,
                          is_remote_file                           ? source.direct->url
                          : base::looks_like_url(source.index_url) ? source.index_url
                                                                   : "",
                          summary);
            }
        }
        requirement.specifier =
            workspace.project(requirement.name) != nullptr ? spec::SpecifierSet() : requirement.specifier;
        summarise(requirement, place, summary);
    }
    return summary;
}

/// uv may leave out a source that no requirement uses, so a lock is stale only for what it has and the files lack, for
/// other versions, and for a source of which it has none.
std::string first_difference(const Summary& declared, const Summary& locked) {
    const auto is_place = [](const std::string& part) { return base::looks_like_url(part); };
    for (const auto& [name, parts] : declared) {
        const auto found = locked.find(name);
        const auto is_missed = [&](const std::string& it) { return !is_place(it) && !found->second.contains(it); };
        if (found == locked.end() || std::ranges::any_of(parts, is_missed) ||
            !std::ranges::includes(parts, found->second) ||
            std::ranges::any_of(parts, is_place) != std::ranges::any_of(found->second, is_place)) {
            return name;
        }
    }
    const auto gone = std::ranges::find_if(locked, [&](const auto& it) { return !declared.contains(it.first); });
    return gone == locked.end() ? "" : gone->first;
}

std::string changed_requirement(const Workspace& workspace, const Project& project, const Json& metadata,
                                const spec::MarkerEnvironment& markers) {
    const auto stated = project.file.static_dependencies();
    if (!stated) {
        return "";
    }
    const std::vector<spec::UvSource> sources = sources_of(workspace, project.file, project.folder);
    const auto only_for = [&](const auto& applies) {
        std::vector<spec::UvSource> some;
        std::ranges::copy_if(sources, std::back_inserter(some), applies);
        return some;
    };
    const std::vector<spec::PackageName> extras = stated->extras.items();
    std::string changed = first_difference(
        summary_of_declared(workspace, stated->requirements.items(),
                            only_for([](const spec::UvSource& it) { return it.group.empty(); }), markers, extras),
        summary_of_locked(metadata["requires-dist"], markers, extras));
    for (const spec::PackageName& group : groups_in(project.file)) {
        const auto applies = [&](const spec::UvSource& it) {
            return it.extra.empty() && (it.group.empty() || group.is(it.group));
        };
        changed = !changed.empty()
                      ? changed
                      : first_difference(summary_of_declared(workspace, group_of(project.file, group),
                                                             only_for(applies), markers, {}),
                                         summary_of_locked(metadata["requires-dev"][group.to_string()], markers, {}));
    }
    return changed;
}

} // namespace

void add_declared(const Context& context, const Workspace& workspace, const ProjectParts& parts,
                  const spec::MarkerEnvironment& markers, Request& request) {
    Declarations(context, workspace, parts, markers, request).add_all();
}

std::string why_stale(const Workspace& workspace, const spec::UvLock& lock, const spec::MarkerEnvironment& markers) {
    for (const Project& project : workspace.projects) {
        const spec::UvLock::Package* locked = lock.project(project.name);
        if (locked == nullptr) {
            return fmt::format("it lacks the project {}", project.name);
        }
        if (const std::string name = changed_requirement(workspace, project, locked->metadata, markers);
            !name.empty()) {
            return fmt::format("what {} asks of {} has changed", project.name, name);
        }
    }
    for (const auto& [key, locked_key] :
         {std::pair("override-dependencies", "overrides"), std::pair("constraint-dependencies", "constraints")}) {
        std::vector<spec::Requirement> declared;
        for (const std::string& text : workspace.file.tool("uv")[key].texts()) {
            declared.push_back(spec::Requirement::parse(text).value());
        }
        const auto sources = spec::UvSource::of(workspace.file, workspace.root);
        if (!first_difference(summary_of_declared(workspace, declared, sources, markers, {}),
                              summary_of_locked(lock.manifest[locked_key], markers, {}))
                 .empty()) {
            return fmt::format("`{}` has changed", key);
        }
    }
    return "";
}

} // namespace rwheel::ops
