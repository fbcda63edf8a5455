#pragma once

#include "index/http/message.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace rwheel::index {

/// Bounds the requests to one server, and remembers how it has behaved.
class HostGate {
public:
    /// The right to have one request open.
    class Pass {
    public:
        /// Waits for room. Throws the first error again if the server was found to be out of reach.
        Pass(HostGate& gate, Lane lane, const std::stop_token& stop);
        Pass(const Pass&) = delete;
        Pass& operator=(const Pass&) = delete;
        ~Pass();

    private:
        HostGate& gate_;
        Lane lane_;
    };

    void note_answer();
    /// After 429 or 503, with that request's pass still held: pauses, then allows only as many as it was serving.
    void slow_down(std::chrono::seconds pause);
    /// Whether a failure to connect is worth another try. A server that has never answered is given up on soon, so
    /// that another index can serve without delay.
    bool worth_retrying(const base::Error& failure, bool timed_out);

    /// It answers a request for a part with an error, and serves the whole file.
    std::atomic<bool> refuses_ranges = false;
    /// Only the authorities of `Options::ca_folders` vouch for it.
    std::atomic<bool> needs_ca_folders = false;

private:
    using Clock = std::chrono::steady_clock;
    [[nodiscard]] unsigned limit_now() const;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    unsigned open_ = 0;
    unsigned open_ranges_ = 0;
    unsigned limit_ = max_requests_per_host;
    Clock::time_point paused_until_;
    bool has_answered_ = false;
    std::optional<Clock::time_point> first_failure_;
    std::optional<base::Error> out_of_reach_;
};

} // namespace rwheel::index
