#pragma once

#include "ops/project/workspace.h"
#include "ops/solve.h"

/// What a workspace's pyproject.toml files ask for.
namespace rwheel::ops {

/// Adds the chosen projects, what they need, and where `[tool.uv.sources]` says that is from.
void add_declared(const Context& context, const Workspace& workspace, const ProjectParts& parts,
                  const spec::MarkerEnvironment& markers, Request& request);

/// How the files differ from what the lock was made of, as far as it bears on this platform; empty if they do not.
std::string why_stale(const Workspace& workspace, const spec::UvLock& lock, const spec::MarkerEnvironment& markers);

} // namespace rwheel::ops
