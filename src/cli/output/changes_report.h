#pragma once

#include "cli/session.h"
#include "ops/changes.h"

namespace rwheel::cli {

/// Tells what a command did, as ` + name==version` and ` - name==version` or as JSON.
void conclude(Session& session, const env::Environment& environment, const ops::Changes& changes,
              const base::Json::Object& more = {});
/// Says how to activate the venv in `folder`.
void tell_activation(Console& console, const env::Environment& environment, const base::Path& folder);
/// The lines alone.
void tell_changes(Console& console, const ops::Changes& changes);

/// `--output-format json`. Throws for an unknown format.
bool wants_uvs_json(const Settings& settings);
/// 1 under `--check` if anything would change, and else 0.
int status_after(const Session& session, const ops::Changes& changes);

} // namespace rwheel::cli
