#pragma once

#include "base/json.h"
#include "base/path.h"

#include <optional>

/// What both kinds of stand-in keep on disk.
namespace rwheel::ops {

/// Nothing if the file is absent. Throws if it is damaged, or if a newer rwheel wrote it.
std::optional<base::Json> read_stand_in_record(const base::Path& file);
/// Adds the format's version.
void write_stand_in_record(const base::Path& file, base::Json record);

/// Puts a copy of the running program at `path` in one step.
void place_this_program(const base::Path& path);
/// ".exe" on Windows.
std::string_view program_suffix();

} // namespace rwheel::ops
