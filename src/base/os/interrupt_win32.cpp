#include "base/os/interrupt.h"

#include <windows.h>

#include <atomic>

namespace rwheel::base {
namespace {

std::atomic<bool> requested{false};

BOOL WINAPI on_event(DWORD event) {
    const bool repeated = requested.exchange(true);
    // When its window closes, the process ends as this returns, or after five seconds: let it roll back meanwhile.
    if (event == CTRL_CLOSE_EVENT) {
        Sleep(INFINITE);
    }
    return repeated ? FALSE : TRUE;
}

} // namespace

void catch_interrupts() {
    SetConsoleCtrlHandler(on_event, TRUE);
}

void interrupt() noexcept {
    requested = true;
}

bool interrupted() noexcept {
    return requested.load(std::memory_order_relaxed);
}

} // namespace rwheel::base
