#pragma once

#include "ops/request.h"
#include "ops/workspace/workspace.h"
#include "spec/uv_sources.h"

/// What a workspace's pyproject.toml files ask for.
namespace rwheel::ops {

/// Adds the chosen projects, what they need, and where `[tool.uv.sources]` says that is from.
void add_declared(const Context& context, const Workspace& workspace, const ProjectParts& parts,
                  const spec::MarkerEnvironment& markers, Request& request);

/// A member's own source for a name hides the root's.
std::vector<spec::UvSource> sources_of(const Workspace& workspace, const spec::PyProject& file,
                                       const base::Path& folder);

} // namespace rwheel::ops
