#include "index/http/transfer_loop.h"

#include "base/os/interrupt.h"
#include "index/limits.h"
#include "index/waiting.h"

#include <algorithm>

namespace rwheel::index {
namespace {

CURLM* new_multi_handle() {
    static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    auto* multi = started ? curl_multi_init() : nullptr;
    if (multi == nullptr) {
        throw std::runtime_error("cannot start libcurl");
    }
    // By default the pool shrinks with the number of transfers, and so closes connections between two bursts.
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, long{3 * max_requests_per_host});
    return multi;
}

} // namespace

TransferLoop::TransferLoop()
    : multi_(new_multi_handle()), thread_([this](const std::stop_token& stop) { run(stop); }) {}

TransferLoop::~TransferLoop() {
    thread_.request_stop();
    curl_multi_wakeup(multi_);
    thread_.join();
    curl_multi_cleanup(multi_);
}

CURLcode TransferLoop::perform(CURL* handle, const std::stop_token& stop) {
    std::promise<CURLcode> promise;
    auto result = promise.get_future();
    {
        const std::scoped_lock guard(mutex_);
        waiting_.push_back({handle, stop, std::move(promise)});
    }
    curl_multi_wakeup(multi_);
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_); });
    return result.get();
}

void TransferLoop::run(const std::stop_token& shutdown) {
    for (bool polled = true; !shutdown.stop_requested();) {
        admit_waiting();
        int count = 0;
        const bool performed = curl_multi_perform(multi_, &count) == CURLM_OK;
        while (const auto* message = curl_multi_info_read(multi_, &count)) {
            finish(message->easy_handle, message->data.result);
        }
        for (auto index = running_.size(); index-- > 0;) {
            if (base::interrupted() || running_[index].stop.stop_requested()) {
                finish(running_[index].handle, CURLE_ABORTED_BY_CALLBACK);
            } else if (!performed || !polled) {
                // A failure of the whole stack leaves each transfer in an unknown state, which might never end.
                finish(running_[index].handle, CURLE_RECV_ERROR);
            }
        }
        const std::chrono::milliseconds wait = running_.empty() ? std::chrono::minutes(1) : poll_interval;
        polled = curl_multi_poll(multi_, nullptr, 0, static_cast<int>(wait.count()), nullptr) == CURLM_OK;
    }
}

void TransferLoop::admit_waiting() {
    const std::scoped_lock guard(mutex_);
    for (auto& job : waiting_) {
        if (curl_multi_add_handle(multi_, job.handle) == CURLM_OK) {
            running_.push_back(std::move(job));
        } else {
            job.result.set_value(CURLE_FAILED_INIT);
        }
    }
    waiting_.clear();
}

void TransferLoop::finish(CURL* handle, CURLcode code) {
    curl_multi_remove_handle(multi_, handle);
    const auto job = std::ranges::find(running_, handle, &Job::handle);
    job->result.set_value(code);
    running_.erase(job);
}

} // namespace rwheel::index
