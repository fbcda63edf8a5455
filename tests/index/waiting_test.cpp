#include "index/waiting.h"

#include "support/catch.h"

#include <thread>

using namespace rwheel;

// A waiter leaves while the stop is still waking it, which is where a wake-up can be lost.
TEST_CASE("a stop ends a wait, whenever it comes") {
    for (int round = 0; round < 500; ++round) {
        const std::stop_source parent;
        const index::ChildStop child(parent.get_token());
        const std::jthread stopper([source = parent]() mutable { source.request_stop(); });
        const auto error = test::error_from([&] { index::sleep_for(std::chrono::hours(1), child.token()); });
        REQUIRE(error.kind() == base::ErrorKind::Interrupted);
    }
}
