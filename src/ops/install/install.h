#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/context.h"
#include "ops/solve.h"

namespace rwheel::ops {

/// One transaction: it throws with the environment as it was, or returns with all of it done.
Changes install(const Context& context, const env::Environment& environment, const Request& request,
                const ChangeOptions& options);

/// What `doctor` asks of an install besides the request.
struct RepairOptions {
    std::vector<resolver::Exclusion> exclusions;
    /// Clears all debris, and does not count the request as the user's own wish.
    bool is_repair = false;
};

struct LockedEnvironment;
Changes install(LockedEnvironment& place, const Request& request, const RepairOptions& repair);

} // namespace rwheel::ops
