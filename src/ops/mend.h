#pragma once

#include "ops/doctor/doctor.h"

namespace rwheel::ops {

/// Applies the cure as one transaction. A part of it that cannot be had is left out, with a warning.
Changes mend(const Context& context, const env::Environment& environment, const Examination& examination,
             const ChangeOptions& options);

} // namespace rwheel::ops
