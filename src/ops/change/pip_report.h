#pragma once

#include "ops/changes.h"
#include "ops/context.h"
#include "ops/request.h"

/// What pip tells of an install, and scripts read.
namespace rwheel::ops {

/// The packages of `resolution` that stay as they are, those that the user named first.
std::vector<Kept> kept_by(const resolver::Resolution& resolution, const env::Installed& installed);

/// The `install` items of pip's installation report, version 1.
base::Json::Array report_items(const Context& context, const resolver::Resolution& resolution);

} // namespace rwheel::ops
