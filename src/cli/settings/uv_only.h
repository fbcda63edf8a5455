#pragma once

#include "cli/session.h"

namespace rwheel::cli {

/// For uv's settings that would change this command, and that rwheel cannot obey. Under the uv shim the first is thrown
/// as unsupported, so that the real uv takes over. Elsewhere each draws a warning.
void check_uv_only_settings(const Session& session);

} // namespace rwheel::cli
