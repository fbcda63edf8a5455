#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace rwheel::base {

/// Runs tasks in the order given, on threads that start only when there is work for them.
class ThreadPool {
public:
    explicit ThreadPool(unsigned max_threads);
    /// Waits for the running tasks, and drops those that have not started.
    ~ThreadPool();

    /// A task hands over its own result and errors; it must not throw.
    void post(std::function<void()> task);
    /// Runs tasks on this thread too, until none is left to start.
    void help();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Calls `body` for each index below `count`, on this thread and others: `max_threads` in all, or one a processor.
/// The first exception stops further calls and is thrown here.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body, unsigned max_threads = 0);

} // namespace rwheel::base
