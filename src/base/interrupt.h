#pragma once

namespace rwheel::base {

/// Turns the first Ctrl-C (or SIGTERM) into a request that long work polls for; a second one ends the process.
void catch_interrupts();
bool interrupted() noexcept;
void throw_if_interrupted();

} // namespace rwheel::base
