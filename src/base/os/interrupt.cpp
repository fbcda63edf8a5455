#include "base/os/interrupt.h"

#include "base/error.h"

#include <atomic>

namespace rwheel::base {

namespace {

std::atomic<int> deferrals{0};

} // namespace

DeferredInterrupts::DeferredInterrupts() {
    ++deferrals;
}

DeferredInterrupts::~DeferredInterrupts() {
    --deferrals;
}

void throw_if_interrupted() {
    if (interrupted() && deferrals == 0) {
        throw Error(ErrorKind::Interrupted, "interrupted");
    }
}

} // namespace rwheel::base
