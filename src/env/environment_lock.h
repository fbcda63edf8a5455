#pragma once

#include "base/file_lock.h"
#include "base/reporter.h"
#include "env/state.h"

namespace rwheel::env {

/// The right to change an environment. Taking it first finishes or reverts a transaction that was cut short.
class EnvironmentLock {
public:
    /// Waits for other holders, but fails at once inside a child of the holder, which would wait for ever.
    EnvironmentLock(const Environment& environment, base::Reporter& reporter);

    /// The saved state, as read on taking the lock.
    State take_state() { return std::move(state_); }

    /// For readers: returns once no transaction is half done. It takes the lock only if one is.
    static void settle(const Environment& environment, base::Reporter& reporter);

    /// Set for the holder's children, to the root of the environment.
    static constexpr const char* nesting_variable = "RWHEEL_LOCKED_ENVIRONMENT";

private:
    base::FileLock lock_;
    State state_;
};

} // namespace rwheel::env
