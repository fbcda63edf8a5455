#pragma once

#include "cli/invocation.h"
#include "cli/options/route.h"
#include "cli/session.h"

/// What the shim for uv shares with the real uv in a project.
namespace rwheel::cli {

/// Whether it is a `uv add` or `uv remove` that would go on to install.
bool edits_project(const Route& route);
/// Has the real uv edit the project and install nothing, and returns its exit status.
int edit_with_real_uv(const Invocation& invocation);
/// The words of the `sync` that must follow.
std::vector<std::string> sync_after_edit(const Route& route);

/// Has the real uv write uv.lock as this `sync` or `run` would. False, with a message, if it has not.
bool lock_with_real_uv(Session& session, const env::Environment& environment);

/// For a `uv sync` or `uv run` that needs what rwheel lacks. It returns if the real uv would undo a retargeting.
void pass_on_project_command(const Invocation& invocation, const Route& route, const Arguments& arguments,
                             std::string_view reason, Console& console);

} // namespace rwheel::cli
