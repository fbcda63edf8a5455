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

} // namespace rwheel::cli
