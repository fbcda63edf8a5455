#pragma once

#include "cli/session.h"

namespace rwheel::cli {

/// What a shim has `saved`, with this command's flags over it. They are checked now, as no launcher would show the
/// error later.
base::Json with_flags(base::Json saved, Session& session);

} // namespace rwheel::cli
