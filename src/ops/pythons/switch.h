#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/request.h"

namespace rwheel::ops {

struct Switched {
    env::Environment environment;
    Changes changes;
    /// The folder in the venv that holds what it was.
    base::Path kept;
};

/// Makes the venv again with a Python of `version`, or with the one that suits it best. Its own Python may be gone.
/// It throws with the venv as it was. `settings` are the indexes and options.
Switched switch_python(const Context& context, const base::Path& venv, const std::string& version, Request settings,
                       const ChangeOptions& options);

struct LockedEnvironment;
/// Brings back the venv that the switch in `entry` has kept, with its own history.
Changes undo_switch(LockedEnvironment& place, const env::HistoryEntry& entry);

/// The site folder that holds a venv's packages, if that is for another Python than the one that it starts now.
std::optional<base::Path> stranded_site(const env::Environment& environment);

} // namespace rwheel::ops
