#include "index/http/host_gate.h"

#include "index/waiting.h"

#include <algorithm>

namespace rwheel::index {

using namespace std::chrono_literals;

HostGate::Pass::Pass(HostGate& gate, Lane lane, const std::stop_token& stop) : gate_(gate), lane_(lane) {
    std::unique_lock lock(gate.mutex_);
    wait_until(gate.changed_, lock, stop, [&] {
        return gate.open_ < gate.limit_now() && (lane == Lane::Shared || gate.open_ranges_ < max_ranges_per_host);
    });
    if (gate.out_of_reach_) {
        throw base::Error(*gate.out_of_reach_);
    }
    ++gate.open_;
    gate.open_ranges_ += lane == Lane::Own ? 1 : 0;
}

HostGate::Pass::~Pass() {
    {
        const std::scoped_lock guard(gate_.mutex_);
        --gate_.open_;
        gate_.open_ranges_ -= lane_ == Lane::Own ? 1 : 0;
    }
    gate_.changed_.notify_all();
}

/// The limit doubles again with every two quiet seconds.
unsigned HostGate::limit_now() const {
    const auto quiet = Clock::now() - paused_until_;
    return quiet < 0s ? 0 : std::min(max_requests_per_host, limit_ << std::min<std::int64_t>(quiet / 2s, 8));
}

void HostGate::note_answer() {
    const std::scoped_lock guard(mutex_);
    has_answered_ = true;
    out_of_reach_.reset();
}

void HostGate::slow_down(std::chrono::seconds pause) {
    const std::scoped_lock guard(mutex_);
    limit_ = std::max(1U, open_ - 1);
    paused_until_ = std::max(paused_until_, Clock::now() + pause);
}

bool HostGate::worth_retrying(const base::Error& failure, bool timed_out) {
    const std::scoped_lock guard(mutex_);
    if (has_answered_) {
        return true;
    }
    first_failure_ = first_failure_.value_or(Clock::now());
    // This leaves each request one retry, which covers a lost DNS packet.
    if (timed_out || Clock::now() - *first_failure_ > 100ms) {
        out_of_reach_ = failure;
    }
    return !out_of_reach_;
}

} // namespace rwheel::index
