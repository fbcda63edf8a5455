#pragma once

#include "index/client.h"
#include "resolver/policy.h"
#include "resolver/problem.h"
#include "resolver/resolution.h"
#include "spec/target.h"

namespace rwheel::resolver {

/// Chooses one version of each package needed. The answer never depends on the order in which replies arrive.
/// What yields gives way only where nothing stronger could be kept otherwise.
/// Throws `NoSolution`, or a plain error, which names its culprit, if an index, file or build fails. What it fetched
/// stays with `client`, so resolving again is cheap.
Resolution resolve(const Problem& problem, const spec::Target& target, index::Client& client, SourceReader& sources,
                   const Policy& policy = {});

} // namespace rwheel::resolver
