#pragma once

#include "cli/session.h"
#include "ops/request.h"

/// The settings that say which of a package's releases and files may be chosen, and in what order.
namespace rwheel::cli {

void choose_releases(const Session& session, ops::Request& request);
/// For uv's `explicit`, once the requirements are known: only one that names a pre-release admits those.
void limit_to_explicit_prereleases(const Settings& settings, ops::Request& request);

} // namespace rwheel::cli
