#pragma once

#include "env/packages/installed.h"
#include "ops/request.h"
#include "wheel/stored_wheel.h"

#include <functional>

// Nothing says where another tool took a package from, so to fetch it again by its name might bring a stranger's. Its
// release must then have most of the installed code, before any of it runs.
namespace rwheel::ops {

/// Asks that proof of `installed`, unless rwheel installed it or the catalogue knows its name. With `first`, the solver
/// asks it.
void doubt_source(const env::Distribution& installed, const catalogue::Catalogue& catalogue, Goal& goal,
                  bool first = false);

/// For one whose archive is lost, more is asked, and before the solver reads anything: whether a page lists that very
/// archive, a wheel with all its files, or else an sdist with all its Python code.
std::function<bool(const index::Listing&)> proof_of_lost_archive(const Context& context,
                                                                 const env::Distribution& installed);

/// Whether a page lists the archive that it came from, or a file of its release with most of its code.
std::function<bool(const index::Listing&)> proof_of_project(const Context& context, const env::Distribution& installed);

/// These throw if the request asks proof of that release, and there is none.
void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact);
void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact,
                        const wheel::StoredWheel& wheel);
void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact,
                        const base::Path& source_folder);

} // namespace rwheel::ops
