#pragma once

#include "gpu/detect/machine.h"

namespace rwheel::gpu {

/// All on the machine that is in the way of a build, heaviest first: its own `faults`, a driver that is too old, system
/// libraries, and Windows's settings. A build of unknown toolkit counts as the newest.
std::vector<Fault> faults_for(const catalogue::Catalogue& catalogue, const Machine& machine,
                              catalogue::Situation build);

/// Whether the system's loader finds one of the catalogue's toolkit libraries, or a toolkit in its usual place has it.
bool system_has_library(const catalogue::Catalogue& catalogue, const Machine& machine, const std::string& file);
/// The variable that the system's loader searches, and the folders in it.
std::string library_path_variable(const Machine& machine);
std::vector<base::Path> library_path(const Machine& machine);

/// How to install on this machine the system libraries that an error's text names; empty if it names none that the
/// catalogue knows.
std::string remedy_for_libraries(const catalogue::Catalogue& catalogue, const Machine& machine,
                                 std::string_view error_text);

} // namespace rwheel::gpu
