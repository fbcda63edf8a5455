#pragma once

#include "ops/backend/job.h"

namespace rwheel::ops::backend {

/// What `auto` or a list of targets means. Drivers are not asked while the installed torch is seen to suit.
gpu::Hardware hardware_for(const Job& job, const gpu::GpuSpec& spec);

/// The GPUs that a build for `runtime` is to serve, where something other than `--gpu` has chosen that runtime.
gpu::Hardware hardware_on(const Job& job, gpu::Runtime runtime);

} // namespace rwheel::ops::backend
