#include "base/thread_pool.h"

#include "support/catch.h"

#include <atomic>
#include <latch>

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

TEST_CASE("a pool runs as many tasks at once as it may") {
    std::latch all_running(4);
    std::atomic<int> finished = 0;
    {
        base::ThreadPool pool(3);
        for (int i = 0; i < 3; ++i) {
            pool.post([&] {
                all_running.arrive_and_wait();
                ++finished;
            });
        }
        all_running.arrive_and_wait();
    }
    CHECK(finished == 3);
}

TEST_CASE("a thread that helps a pool runs the tasks that its own threads are too busy for") {
    std::latch started(1);
    std::latch released(1);
    int done = 0;
    base::ThreadPool pool(1);
    pool.post([&] {
        started.count_down();
        released.wait();
    });
    started.wait();
    pool.post([&] { ++done; });
    pool.post([&] { ++done; });
    pool.help();
    CHECK(done == 2);
    released.count_down();
}
