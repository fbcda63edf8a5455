#pragma once

#include "env/python/interpreter.h"

/// The Pythons in uv's folder, laid out as uv does it, so that each tool finds those of the other.
namespace rwheel::env {

struct ManagedPython {
    spec::Version version;
    /// Named like `cpython-3.12.4-linux-x86_64-gnu`.
    base::Path folder;
};

base::Path managed_python_folder();
/// uv's name for that version on this system, in its folder and in its list of downloads.
std::string managed_python_key(const spec::Version& version);
/// Removes what a killed install or removal has left, unless one is under way.
void sweep_managed_pythons();
/// The ordinary CPythons, newest first. It sweeps, so that the killed command clears up when it is repeated, even if it
/// has no more to do.
std::vector<ManagedPython> managed_pythons();
/// Those, and then uv's other variants, implementations and architectures.
std::vector<ManagedPython> managed_pythons_of_any_kind();

/// Puts an archive of python-build-standalone's release `tag` in place, whole or not at all.
ManagedPython add_managed_python(const base::Path& archive, const spec::Version& version, std::string_view tag);
void remove_managed_python(const ManagedPython& python);

} // namespace rwheel::env
