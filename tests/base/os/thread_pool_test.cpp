#include "base/os/thread_pool.h"

#include "support/catch.h"

#include <atomic>
#include <future>
#include <thread>

using namespace rwheel;

TEST_CASE("parallel_for visits each index once and passes on a failure") {
    std::atomic<std::size_t> sum = 0;
    base::parallel_for(1000, [&](std::size_t index) { sum += index; }, 4);
    CHECK(sum == 999 * 1000 / 2);

    const auto fail_once = [](std::size_t index) {
        if (index == 7) {
            throw base::bad_input("seven");
        }
    };
    CHECK(test::error_from([&] { base::parallel_for(100, fail_once, 4); }).message() == "seven");
}

// std::latch would do for these, but with mingw's GCC 12 it can lose a wake-up.
TEST_CASE("a pool runs as many tasks at once as it may") {
    std::atomic<int> running = 0;
    const auto meet = [&] {
        for (++running; running < 4;) {
            std::this_thread::yield();
        }
    };
    std::atomic<int> finished = 0;
    {
        base::ThreadPool pool(3);
        for (int i = 0; i < 3; ++i) {
            pool.post([&] {
                meet();
                ++finished;
            });
        }
        meet();
    }
    CHECK(finished == 3);
}

TEST_CASE("a thread that helps a pool runs the tasks that its own threads are too busy for") {
    std::promise<void> started;
    std::promise<void> released;
    int done = 0;
    base::ThreadPool pool(1);
    pool.post([&] {
        started.set_value();
        released.get_future().wait();
    });
    started.get_future().wait();
    pool.post([&] { ++done; });
    pool.post([&] { ++done; });
    pool.help();
    CHECK(done == 2);
    released.set_value();
}
