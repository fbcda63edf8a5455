#pragma once

#include "base/fs/file.h"

#include <functional>
#include <optional>

namespace rwheel::base {

enum class LockMode { Shared, Exclusive };

/// A lock among processes (and among holders in one process), released when it is destroyed or its process dies.
/// The lock file and its folder are created if absent.
class FileLock {
public:
    static std::optional<FileLock> try_acquire(const Path& path, LockMode mode = LockMode::Exclusive);
    /// Calls `on_wait` once if another holds it. Ctrl-C ends the wait.
    static FileLock acquire(const Path& path, LockMode mode = LockMode::Exclusive,
                            const std::function<void()>& on_wait = {});

private:
    explicit FileLock(File file) : file_(std::move(file)) {}
    File file_;
};

} // namespace rwheel::base
