#include "base/interrupt.h"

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
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        // `nohup` asks for a signal to stay ignored.
        if (std::signal(number, on_signal) == SIG_IGN) {
            std::signal(number, SIG_IGN);
        }
    }
    // A reader that goes away, or a file size limit, must give an error and not end a transaction halfway.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() noexcept {
    return requested.load(std::memory_order_relaxed);
}

} // namespace rwheel::base
