#pragma once

#include "env/environment.h"
#include "env/packages/payload.h"
#include "wheel/record.h"

#include <optional>
#include <vector>

/// What setuptools installs by itself, with no list of its files. A record here is an `.egg-info` from `setup.py
/// install`, an `.egg` from the same, or the `.egg-link` by which `setup.py develop` points to a working copy.
namespace rwheel::env {

/// The working copy of an `.egg-link`; nothing for any other record.
std::optional<base::Path> linked_source(const base::Path& record);
/// The folder with the metadata of any record; for a `.dist-info` or an `.egg-info`, that itself.
base::Path metadata_folder(const base::Path& record);

/// The modules that an `.egg-info` names in top_level.txt, from the folder that holds it.
std::vector<wheel::RecordEntry> top_level_files(const base::Path& record);
/// The scripts that its entry points name.
std::vector<base::Path> scripts_of_egg(const base::Path& record, const Environment& environment);
/// The environment's easy-install.pth without the lines for these records; no file if it has none.
Payload path_file_without(const std::vector<base::Path>& records, const Environment& environment);

} // namespace rwheel::env
