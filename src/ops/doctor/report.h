#pragma once

#include "ops/doctor/doctor.h"

namespace rwheel::ops {

/// All that a bug report needs, as one JSON object that `--machine` can read, with nothing personal in it.
/// `environment` is null if there is none.
base::Json make_report(const Context& context, const env::Environment* environment, const Examination& examination);

} // namespace rwheel::ops
