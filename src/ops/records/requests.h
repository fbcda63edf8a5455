#pragma once

#include "ops/request.h"

namespace rwheel::ops {

// An environment remembers each request with its owner: the requirements file, or else the folder that it ran in.

/// That of the goal's first line, or the folder that holds all its files if they lie apart.
std::string owner_of(const Goal& goal);
/// The folder itself, or that of the file.
base::Path folder_of_owner(const std::string& owner);
/// Those that are folders, and the folders of those that are files.
std::vector<base::Path> folders_of_owners(const env::Requests& requests);

/// Without those that `goal` takes the place of.
env::Requests not_replaced(env::Requests requests, const Goal& goal);
/// Those that limit a version, unless their owner is gone, or is a file that no longer has the line.
Demands limits_among(const env::Requests& requests);
/// `earlier` with the solution's own. One that it does not meet stays, for `doctor` to tell, unless an upgrade ends it.
env::Requests requests_after(env::Requests earlier, const Goal& goal, const Solution& solution);

} // namespace rwheel::ops
