#include "index/waiting.h"

#include "base/error.h"
#include "base/os/interrupt.h"

namespace rwheel::index {

void throw_if_stopped(const std::stop_token& stop) {
    base::throw_if_interrupted();
    if (stop.stop_requested()) {
        throw base::Error(base::ErrorKind::Interrupted, "the transfer was cancelled");
    }
}

void sleep_for(std::chrono::milliseconds time, const std::stop_token& stop) {
    const auto end = std::chrono::steady_clock::now() + time;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    wait_until(never, lock, stop, [&] { return std::chrono::steady_clock::now() >= end; });
}

} // namespace rwheel::index
