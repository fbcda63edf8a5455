#include "base/fs/file_lock.h"

#include "base/os/interrupt.h"

#include <chrono>
#include <thread>

namespace rwheel::base {

FileLock FileLock::acquire(const Path& path, LockMode mode, const std::function<void()>& on_wait) {
    // Polling, because a blocking lock cannot be interrupted on every system.
    for (bool first = true;; first = false) {
        if (auto lock = try_acquire(path, mode)) {
            return std::move(*lock);
        }
        if (first && on_wait) {
            on_wait();
        }
        throw_if_interrupted();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace rwheel::base
