#pragma once

namespace rwheel::base {

/// Turns the first Ctrl-C (or SIGTERM) into a request that long work polls for; a second one ends the process.
void catch_interrupts();
/// As the first Ctrl-C does.
void interrupt() noexcept;
bool interrupted() noexcept;
void throw_if_interrupted();

/// While one exists, `throw_if_interrupted` does not throw, so that the work that follows a Ctrl-C can be finished.
class DeferredInterrupts {
public:
    DeferredInterrupts();
    DeferredInterrupts(const DeferredInterrupts&) = delete;
    DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
    ~DeferredInterrupts();
};

} // namespace rwheel::base
