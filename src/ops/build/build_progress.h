#pragma once

#include "base/reporter.h"

#include <chrono>
#include <string>

namespace rwheel::ops {

/// Shows how far a build has come: all the time on a terminal, and once a minute in a launcher's log.
class BuildProgress {
public:
    BuildProgress(std::string activity, base::Reporter& reporter)
        : activity_(std::move(activity)), reporter_(reporter) {}

    void show(std::string_view log);

private:
    using Clock = std::chrono::steady_clock;

    std::string activity_;
    base::Reporter& reporter_;
    Clock::time_point started_ = Clock::now();
    Clock::time_point shown_ = started_;
    Clock::time_point noted_ = started_;
};

/// The last count that ninja or make has printed, as "12/73" or "40%"; empty if there is none.
std::string_view last_count_in(std::string_view log);

} // namespace rwheel::ops
