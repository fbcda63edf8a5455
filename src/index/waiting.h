#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

/// Waits that Ctrl-C and a stop request both end, by throwing an error of the kind `Interrupted`.
namespace rwheel::index {

/// A signal handler cannot wake a thread, so Ctrl-C is looked for this often.
inline constexpr std::chrono::milliseconds poll_interval{50};

void throw_if_stopped(const std::stop_token& stop);
void sleep_for(std::chrono::milliseconds time, const std::stop_token& stop);

template <typename Predicate>
void wait_until(std::condition_variable_any& changed, std::unique_lock<std::mutex>& lock, const std::stop_token& stop,
                const Predicate& ready) {
    do {
        throw_if_stopped(stop);
    } while (!changed.wait_for(lock, stop, poll_interval, ready));
}

/// A stop source that also stops when its parent does.
class ChildStop {
public:
    explicit ChildStop(const std::stop_token& parent) : link_(parent, Forward{source_}) {}

    [[nodiscard]] std::stop_token token() const noexcept { return source_.get_token(); }
    /// True for the first request.
    bool request() noexcept { return source_.request_stop(); }

private:
    struct Forward {
        std::stop_source source;
        void operator()() { source.request_stop(); }
    };

    std::stop_source source_;
    std::stop_callback<Forward> link_;
};

} // namespace rwheel::index
