#pragma once

#include "ops/backend/job.h"

#include <vector>

namespace rwheel::ops::backend {

/// Thrown through a resolution on meeting a package that names its torch set by URL, as some projects' extras do.
/// Those URLs select a backend like the user's own, so solving starts over with them in the request.
struct UrlsFound {
    spec::PackageName dependent;
    std::vector<spec::UserRequirement> lines;
};

/// Throws `UrlsFound` on the first sight of such a package. From then on, leaves its URLs to the request.
void hoist_urls(const Job& job, const spec::CoreMetadata& metadata, std::vector<resolver::Dependency>& dependencies);

} // namespace rwheel::ops::backend
