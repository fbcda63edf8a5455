#pragma once

#include "base/fs/path.h"
#include "base/os/process.h"
#include "base/reporter.h"
#include "base/text/json.h"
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
    /// One that has no result will begin again.
    void end(std::size_t check, bool has_result);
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

/// Follows one process through its checks, and tells a hang from slow work. Each line of its log is one of these:
///
///     NUMBER          the check at that place in the batch begins, or begins again
///     NUMBER forked   the same, in a fork of a process that has loaded packages
///     {...}           a check's result
///     end             it has done what it can
///
/// An empty line says that modules are still loading.
class CheckWatch {
public:
    CheckWatch(const std::vector<Check>& checks, std::span<const std::size_t> batch, base::Path log,
               std::chrono::seconds limit, CheckProgress& progress);
    CheckWatch(const CheckWatch&) = delete;
    CheckWatch& operator=(const CheckWatch&) = delete;
    ~CheckWatch();

    bool may_go_on(const base::ProcessorClock& processor_time);
    /// Why it may not.
    [[nodiscard]] const std::string& complaint() const { return complaint_; }

    void read_log();
    /// The check that began last.
    [[nodiscard]] std::size_t check() const { return batch_[position_]; }
    [[nodiscard]] bool is_forked() const { return is_forked_; }
    [[nodiscard]] bool has_ended() const { return has_ended_; }
    [[nodiscard]] const std::vector<base::Json>& results() const { return results_; }

private:
    using Clock = std::chrono::steady_clock;

    void read_line(std::string_view line);

    const std::vector<Check>& checks_;
    std::span<const std::size_t> batch_;
    base::Path log_;
    std::chrono::seconds limit_;
    CheckProgress& progress_;
    std::size_t position_ = 0;
    bool is_forked_ = false;
    bool has_result_ = false;
    bool has_ended_ = false;
    std::vector<base::Json> results_;
    std::size_t log_size_ = 0;
    Clock::time_point looked_ = Clock::now();
    Clock::time_point check_began_ = looked_;
    Clock::time_point moved_ = looked_;
    std::chrono::milliseconds used_when_moved_{0};
    std::string complaint_;
};

} // namespace rwheel::env
