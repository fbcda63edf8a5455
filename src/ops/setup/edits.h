#pragma once

#include "ops/doctor/doctor.h"

namespace rwheel::ops {

/// Those of the examination's `suspect_edits` that are not why their package fails to import. It tries the request
/// with the edits and then with the original files, and takes both out again.
env::Names blameless_edits(LockedEnvironment& place, const Request& request, const Examination& examination);

} // namespace rwheel::ops
