#pragma once

#include "cli/session.h"

namespace rwheel::cli {

/// Whether there is somebody to ask.
bool may_ask(const Session& session);
/// Asks on stderr if `is_aside`, as stdout is then the program's.
bool agrees(Console& console, std::string_view question, bool is_aside);

} // namespace rwheel::cli
