#pragma once

#include "env/packages/installed.h"
#include "env/packages/payload.h"
#include "env/state.h"

#include <set>
#include <vector>

namespace rwheel::env {

/// The files that come back when `entries`, newest first, are taken back at once: of each package, those that the
/// oldest of them replaced, and none of those in `leaving`. The entries must be undoable.
std::vector<Payload> earlier_files(const std::vector<HistoryEntry>& entries, const std::set<spec::PackageName>& leaving,
                                   const Installed& installed, const Environment& environment);

} // namespace rwheel::env
