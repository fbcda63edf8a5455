#pragma once

#include "base/fs/path.h"
#include "base/os/process.h"
#include "base/reporter.h"
#include "env/verify/check.h"

#include <chrono>
#include <mutex>
#include <span>

namespace rwheel::env {

/// Shows which check has been running longest, how many have ended, and the time. Any thread may call it.
class CheckProgress {
public:
    CheckProgress(const std::vector<Check>& checks, base::Reporter* reporter)
        : checks_(checks), reporter_(reporter), has_ended_(checks.size()) {}

    void begin(std::size_t check);
    void end(std::size_t check);
    /// Does nothing if it has just been shown.
    void show();

private:
    using Clock = std::chrono::steady_clock;

    const std::vector<Check>& checks_;
    base::Reporter* reporter_;
    Clock::time_point started_ = Clock::now();
    std::mutex mutex_;
    Clock::time_point shown_;
    std::vector<std::size_t> running_;
    std::vector<bool> has_ended_;
};

/// Follows one process through its checks, and tells a hang from slow work.
class CheckWatch {
public:
    /// `log` is the file that the process appends its results and its pulse to.
    CheckWatch(const std::vector<Check>& checks, std::span<const std::size_t> batch, base::Path log,
               std::chrono::seconds limit, CheckProgress& progress);
    CheckWatch(const CheckWatch&) = delete;
    CheckWatch& operator=(const CheckWatch&) = delete;
    ~CheckWatch();

    bool may_go_on(const base::ProcessorClock& processor_time);
    /// Why it may not.
    [[nodiscard]] const std::string& complaint() const { return complaint_; }

private:
    using Clock = std::chrono::steady_clock;

    void read_log();
    void advance_to(std::size_t position);

    const std::vector<Check>& checks_;
    std::span<const std::size_t> batch_;
    base::Path log_;
    std::chrono::seconds limit_;
    CheckProgress& progress_;
    std::size_t position_ = 0;
    std::size_t log_size_ = 0;
    Clock::time_point looked_ = Clock::now();
    Clock::time_point check_began_ = looked_;
    Clock::time_point moved_ = looked_;
    std::chrono::milliseconds used_when_moved_{0};
    std::string complaint_;
};

} // namespace rwheel::env
