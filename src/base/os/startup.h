#pragma once

namespace rwheel::base {

/// Sets the C library up for a short-lived program with many threads. To be called first, before any thread starts.
void prepare_process();
/// The heap that this sets up keeps what a thread has freed, and no other thread can use that.
void return_freed_memory();

} // namespace rwheel::base
