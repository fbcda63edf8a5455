#pragma once

#include "base/fs/file_lock.h"
#include "base/os/process.h"
#include "base/reporter.h"
#include "env/state.h"

namespace rwheel::env {

/// The right to change an environment, against other rwheels and against uv. Taking it first finishes or reverts a
/// transaction that was cut short.
class EnvironmentLock {
public:
    /// Waits for other holders, but fails at once inside a child of the holder, which would wait for ever.
    EnvironmentLock(const Environment& environment, base::Reporter& reporter);

    /// For a venv whose Python may be gone. Only a change of its Python is reverted, and no state is read.
    EnvironmentLock(const base::Path& venv, base::Reporter& reporter);

    /// The saved state, as read on taking the lock.
    State take_state() { return std::move(state_); }

    /// For readers, which never wait: recovers from a transaction that was cut short, if there is one. False if a
    /// change is under way.
    static bool try_recover(const Environment& environment, base::Reporter& reporter);

    /// Sees to it that no change of the Python of `venv` is open, by reverting one that was cut short or waiting for
    /// one that is under way. False if that is and `may_wait` is not set.
    static bool settle_python(const base::Path& venv, bool may_wait, base::Reporter& reporter);

    /// Keeps an rwheel or uv that a child of the holder starts from waiting for the lock on `root` for ever.
    static void mark_nested(base::Command& command, const base::Path& root);

    static constexpr const char* lock_name = "lock";
    static constexpr const char* uv_lock_name = ".lock";

private:
    /// The venv's `pyvenv.cfg` before any waiting.
    std::optional<std::string> configuration_;
    base::FileLock lock_;
    std::optional<base::FileLock> uv_lock_;
    State state_;
};

} // namespace rwheel::env
