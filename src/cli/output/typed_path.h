#pragma once

#include "base/fs/path.h"

#include <string>

/// Paths for commands that the user is to type: in sh, or on Windows in both cmd and PowerShell.
namespace rwheel::cli {

/// As an argument of a command that runs in `folder`.
std::string typed_argument(const base::Path& folder, const base::Path& path);
/// As the start of one.
std::string typed_program(const base::Path& folder, const base::Path& path);
/// What goes before a command to run it in `folder`, from anywhere. On Windows that is a line of its own.
std::string typed_change_of_folder(const base::Path& folder);

} // namespace rwheel::cli
