#pragma once

namespace rwheel::base {

/// Sets the C library up for a short-lived program with many threads. To be called first, before any thread starts.
void prepare_process();

} // namespace rwheel::base
