#pragma once

#include "base/reporter.h"
#include "env/environment.h"

/// What in a folder belongs to the venv there. A project may share the folder, and even `bin/` and `lib/` in it.
namespace rwheel::env {

/// The site folders of every Python that the venv has had.
std::vector<base::Path> venv_sites(const base::Path& root);

/// The interpreters, activation scripts and pip scripts in its scripts folder.
std::vector<base::Path> venv_scripts(const Environment& environment);

/// Takes what was added or changed among its packages, now or in what `undo` could bring back.
void set_users_files_aside(const Environment& environment, base::Reporter& reporter);

/// Removes its scripts, all that its packages installed, and rwheel's state. `pyvenv.cfg` stays, so that a run cut
/// short can be repeated; so do git checkouts, and what was set aside.
void clear_venv(const Environment& environment);

} // namespace rwheel::env
