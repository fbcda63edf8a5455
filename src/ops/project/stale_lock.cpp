#include "ops/project/stale_lock.h"

#include "base/text/format.h"
#include "base/text/url_text.h"
#include "ops/project/declared.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using base::Json;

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
        const auto applies = [&](const spec::UvSource& it) { return it.applies_to_group(group); };
        changed = !changed.empty()
                      ? changed
                      : first_difference(summary_of_declared(workspace, group_of(project.file, group),
                                                             only_for(applies), markers, {}),
                                         summary_of_locked(metadata["requires-dev"][group.to_string()], markers, {}));
    }
    return changed;
}

} // namespace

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
