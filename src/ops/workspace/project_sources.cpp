#include "ops/workspace/project_sources.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "gpu/vendor_index.h"
#include "ops/git.h"
#include "ops/workspace/extras.h"
#include "ops/workspace/workspace.h"

namespace rwheel::ops {
namespace {

base::Error unsupported_source(const spec::UvSource& source, std::string_view project) {
    const char* key = source.direct ? "path" : source.index_url.empty() ? "workspace" : "index";
    return base::unsupported(fmt::format("{}: rwheel does not support the `{}` that [tool.uv.sources] gives for {}",
                                         project, key, source.name),
                             "add --no-sources; unless your indexes have that package, also name its folder or URL");
}

} // namespace

std::optional<base::Path> folder_of(const std::optional<spec::DirectUrl>& source) {
    if (!source || source->kind != spec::DirectUrl::Kind::Directory) {
        return std::nullopt;
    }
    return base::absolute_path(*base::file_url_path(source->url) / base::to_path(source->subdirectory));
}

bool is_virtual(const spec::UvSource& source) {
    const auto folder = folder_of(source.direct);
    if (!folder || source.direct->editable) {
        return false;
    }
    return source.package ? !*source.package : is_declared_virtual(pyproject_in(*folder).value_or(spec::PyProject()));
}

std::vector<spec::Requirement> needs_of(const spec::PyProject& file, const spec::CoreMetadata& stated,
                                        const Request& request) {
    const auto version = spec::Version::parse(file.table("project")["version"].text());
    const std::vector<spec::Requirement>& declared = stated.requirements.items();
    return request.goal.scoped_overrides.apply(stated.name, version ? *version : stated.version, declared)
        .value_or(declared);
}

void log_in_to_indexes(const Context& context, const spec::PyProject& file) {
    for (const base::Json& index : file.tool("uv")["index"].items()) {
        context.client().add_named_index(index["name"].text(), index["url"].text());
    }
}

bool ProjectSources::replace_by_needs(const spec::PackageName& name, const std::vector<spec::PackageName>& extras,
                                      const base::Path& folder) {
    const spec::PyProject file = pyproject_in(folder).value_or(spec::PyProject());
    const auto stated = file.static_dependencies();
    if (!stated) {
        return false;
    }
    if (followed_.contains({folder, extras})) {
        return true;
    }
    const spec::Origin origin{base::to_text(folder / "pyproject.toml")};
    request_.goal.overrides.emplace_back(spec::UserRequirement{
        .name = name, .marker = *spec::Marker::parse("sys_platform == 'never'"), .origin = origin});
    const auto selected = with_implied_extras(extras, *stated, markers_);
    for (spec::Requirement requirement : needs_of(file, *stated, request_)) {
        if (requirement.name != name && requirement.marker.applies(markers_, selected)) {
            requirement.marker = {};
            request_.goal.requirements.emplace_back(spec::UserRequirement::from(requirement, folder).value()).origin =
                origin;
        }
    }
    return true;
}

void ProjectSources::follow_project(const base::Path& folder, const std::vector<spec::PackageName>& extras) {
    if (!followed_.emplace(folder, extras).second) {
        return;
    }
    const spec::PyProject project = pyproject_in(folder).value_or(spec::PyProject());
    log_in_to_indexes(context_, project);
    const std::vector<spec::UvSource> sources = spec::UvSource::of(project, folder);
    const auto stated = sources.empty() ? std::nullopt : project.static_dependencies();
    const auto selected = stated ? with_implied_extras(extras, *stated, markers_) : extras;
    for (const spec::UvSource& source : sources) {
        const auto is_its_extra = [&](const spec::PackageName& extra) { return extra.is(source.extra); };
        if (!source.group.empty() || (!source.extra.empty() && std::ranges::none_of(selected, is_its_extra))) {
            continue;
        }
        if (!stated) {
            bind(source, {}, folder);
            continue;
        }
        for (const spec::Requirement& requirement : stated->requirements) {
            if (requirement.name == source.name && requirement.marker.applies(markers_, selected)) {
                bind(source, requirement.extras, folder);
            }
        }
    }
}

void ProjectSources::follow_group(const base::Path& folder, const spec::PackageName& group) {
    const spec::PyProject project = pyproject_in(folder).value_or(spec::PyProject());
    log_in_to_indexes(context_, project);
    for (const spec::UvSource& source : spec::UvSource::of(project, folder)) {
        if (!source.applies_to_group(group)) {
            continue;
        }
        for (const spec::Requirement& requirement : project.group(group)) {
            if (requirement.name == source.name && requirement.marker.evaluate(markers_)) {
                bind(source, requirement.extras, folder);
            }
        }
    }
}

void ProjectSources::follow_required_folders() {
    for (const spec::UserRequirement& line : request_.goal.requirements) {
        const auto folder = folder_of(line.source);
        if (folder && !line.is_locked && !request_.goal.no_dependencies && line.marker.evaluate(markers_)) {
            follow_project(*folder, line.extras);
        }
    }
}

void ProjectSources::bind(const spec::UvSource& source, const std::vector<spec::PackageName>& extras,
                          const base::Path& folder) {
    // The user's own choice of a source wins.
    const auto has_own = [&](const spec::UserRequirement& line) { return line.name == source.name && line.source; };
    if (!source.marker.evaluate(markers_) || request_.options.without_uv_sources.contains(source.name) ||
        std::ranges::any_of(request_.goal.requirements, has_own)) {
        return;
    }
    const std::string file = base::to_text(folder / "pyproject.toml");
    const std::string& url = source.index_url;
    if (source.direct) {
        const auto inner = folder_of(source.direct);
        if (!heeds_package_ || !is_virtual(source) || !replace_by_needs(source.name, extras, *inner)) {
            request_.goal.constraints.emplace_back(
                spec::UserRequirement{.name = source.name, .source = source.direct, .origin = {file}});
        }
        if (inner) {
            follow_project(*inner, extras);
        }
    } else if (url.empty()) {
        const auto workspace = Workspace::find(folder);
        const Project* member = workspace ? workspace->project(source.name) : nullptr;
        if (member == nullptr) {
            throw base::bad_input(
                fmt::format("{}: {} has the source `workspace`, but is no member of one", file, source.name),
                "add it to the `members` of [tool.uv.workspace], or add --no-sources");
        }
        spec::UvSource in_folder = source;
        in_folder.direct = {{.kind = spec::DirectUrl::Kind::Directory,
                             .url = base::file_url(member->folder),
                             .editable = !heeds_package_ || !is_declared_virtual(member->file)}};
        bind(in_folder, extras, folder);
    } else if (context_.catalogue().is_exclusive(source.name) || gpu::recognise_index(context_.catalogue(), url)) {
        // The torch set comes from one place, which is chosen among all that the request names.
        base::add_once(source.index_is_flat ? request_.options.find_links : request_.options.extra_index_urls, url);
    } else if (!request_.options.no_index) {
        request_.goal.own_indexes.insert_or_assign(
            source.name, (source.index_is_flat ? index::Location::flat(url) : index::Location::simple(url)).value());
    }
}

void follow_git_sources(const Context& context, const spec::DirectUrl& project, const spec::MarkerEnvironment& markers,
                        const std::set<spec::PackageName>& exempt, spec::CoreMetadata& metadata) {
    // Paths are worked out as if the repository lay at the root.
    const base::Path root = base::absolute_path("/");
    const base::Path folder = base::absolute_path(root / base::to_path(project.subdirectory));
    const auto in_repository = [&](const base::Path& path) {
        return base::to_portable_text(path.lexically_relative(root));
    };
    const auto text =
        GitRepository(context, project).read_file(project.commit, in_repository(folder / "pyproject.toml"));
    if (!text || !base::contains(*text, "sources")) {
        return;
    }
    const auto pyproject = *spec::PyProject::parse(*base::decode_text(*text), project.to_string());
    std::vector<spec::Requirement> requirements = metadata.requirements.items();
    for (const spec::UvSource& source : spec::UvSource::of(pyproject, folder)) {
        // The backend decides where the torch set is from.
        if (!source.group.empty() || !source.marker.evaluate(markers) || exempt.contains(source.name) ||
            (!source.direct && context.catalogue().is_exclusive(source.name))) {
            continue;
        }
        std::optional<spec::DirectUrl> place = source.direct;
        if (const auto inner = folder_of(place)) {
            place = project;
            place->subdirectory = *inner == root ? "" : in_repository(*inner);
        }
        for (spec::Requirement& requirement : requirements) {
            const auto extras = requirement.marker.extras_named();
            const bool in_its_extra = source.extra.empty() || (!extras.empty() && extras.front().is(source.extra));
            if (requirement.name != source.name || !in_its_extra) {
                continue;
            }
            if (place && (place->kind == spec::DirectUrl::Kind::Git || !base::file_url_path(place->url))) {
                requirement.specifier = {};
                requirement.url = base::expand_variables(place->to_string(), base::variable);
            } else if (requirement.marker.evaluate(markers)) {
                throw unsupported_source(source, project.to_string());
            }
        }
    }
    metadata.requirements = std::move(requirements);
}

} // namespace rwheel::ops
