#include "base/os/interrupt.h"

#include <atomic>
#include <csignal>

namespace rwheel::base {
namespace {

std::atomic<bool> requested{false};

void on_signal(int number) {
    if (requested.exchange(true)) {
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

} // namespace

void catch_interrupts() {
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
    // `nohup` asks for this one to stay ignored.
    if (std::signal(SIGHUP, on_signal) == SIG_IGN) {
        std::signal(SIGHUP, SIG_IGN);
    }
    // A reader that goes away, or a file size limit, must give an error and not end a transaction halfway.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

void interrupt() noexcept {
    requested = true;
}

bool interrupted() noexcept {
    return requested.load(std::memory_order_relaxed);
}

} // namespace rwheel::base
