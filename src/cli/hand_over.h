#pragma once

#include "cli/session.h"

namespace rwheel::cli {

/// For a shim's command that has failed only because rwheel lacks something: the real pip or uv takes it, and must
/// leave the held packages and the installed torch alone. Throws `error` if that cannot be.
[[noreturn]] void hand_over(Session& session, const base::Error& error);

/// The command's words, and the indexes in its settings.
std::vector<std::string> sources_named(const Session& session);

} // namespace rwheel::cli
