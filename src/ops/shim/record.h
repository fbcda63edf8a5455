#pragma once

#include "base/fs/path.h"
#include "base/text/json.h"

#include <optional>

/// What both kinds of shim keep on disk.
namespace rwheel::ops {

/// Nothing if the file is absent. Throws if it is damaged, or if a newer rwheel wrote it.
std::optional<base::Json> read_shim_record(const base::Path& file);
/// Adds the format's version.
void write_shim_record(const base::Path& file, base::Json record);

/// Puts a copy of the running program at `path` in one step.
void place_this_program(const base::Path& path);
/// ".exe" on Windows.
std::string_view program_suffix();

} // namespace rwheel::ops
