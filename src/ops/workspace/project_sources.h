#pragma once

#include "ops/context.h"
#include "ops/request.h"
#include "spec/uv_sources.h"

#include <set>

namespace rwheel::ops {

/// Makes a request follow what projects say in `[tool.uv.sources]`. A path or URL becomes a constraint, which binds
/// only if the package is needed.
class ProjectSources {
public:
    /// Only a project's sync `heeds_package`: `uv pip` installs a folder that says `package = false` like any other.
    ProjectSources(Request& request, const Context& context, spec::MarkerEnvironment markers,
                   bool heeds_package = false)
        : request_(request), context_(context), markers_(std::move(markers)), heeds_package_(heeds_package) {}

    /// For what the project in `folder` needs with these extras. Nothing happens if it has no such table.
    void follow_project(const base::Path& folder, const std::vector<spec::PackageName>& extras);
    void follow_group(const base::Path& folder, const spec::PackageName& group);
    /// For each folder that the request names, and each that their sources name in turn.
    void follow_required_folders();
    /// One source of the project in `folder`, for a requirement with these extras.
    void bind(const spec::UvSource& source, const std::vector<spec::PackageName>& extras, const base::Path& folder);

private:
    /// Asks for what the project in `folder` needs, in its place. False if only a build can tell what that is.
    bool replace_by_needs(const spec::PackageName& name, const std::vector<spec::PackageName>& extras,
                          const base::Path& folder);

    Request& request_;
    const Context& context_;
    spec::MarkerEnvironment markers_;
    bool heeds_package_;
    /// Each with the extras that it was followed for.
    std::set<std::pair<base::Path, std::vector<spec::PackageName>>> followed_;
};

/// The local folder that `source` names, if it does.
std::optional<base::Path> folder_of(const std::optional<spec::DirectUrl>& source);
/// Whether it is a folder of which only the dependencies are wanted.
bool is_virtual(const spec::UvSource& source);

/// What a project whose file has `stated` needs, under the overrides and exclusions for that one package.
std::vector<spec::Requirement> needs_of(const spec::PyProject& file, const spec::CoreMetadata& stated,
                                        const Request& request);
/// Has requests to the indexes that `file` names carry the logins that uv's variables give for those names.
void log_in_to_indexes(const Context& context, const spec::PyProject& file);

/// The same for a project in git, which is known only once it is fetched: puts the URLs into its `metadata`.
void follow_git_sources(const Context& context, const spec::DirectUrl& project, const spec::MarkerEnvironment& markers,
                        const std::set<spec::PackageName>& exempt, spec::CoreMetadata& metadata);

} // namespace rwheel::ops
