#include "base/os/thread_pool.h"

#include "base/os/system.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace rwheel::base {

struct ThreadPool::State {
    void work() {
        std::unique_lock lock(mutex);
        while (true) {
            ++idle;
            changed.wait(lock, [&] { return stopping || !tasks.empty(); });
            --idle;
            if (stopping) {
                return;
            }
            run_next(lock);
        }
    }

    void run_next(std::unique_lock<std::mutex>& lock) {
        std::function<void()> task = std::move(tasks.front());
        tasks.pop_front();
        lock.unlock();
        task();
        task = nullptr;
        lock.lock();
    }

    unsigned max_threads = 1;
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> tasks;
    std::vector<std::thread> threads;
    std::size_t idle = 0;
    bool stopping = false;
};

ThreadPool::ThreadPool(unsigned max_threads) : state_(std::make_unique<State>()) {
    state_->max_threads = std::max(max_threads, 1U);
}

ThreadPool::~ThreadPool() {
    {
        const std::scoped_lock lock(state_->mutex);
        state_->stopping = true;
    }
    state_->changed.notify_all();
    for (std::thread& thread : state_->threads) {
        thread.join();
    }
}

void ThreadPool::post(std::function<void()> task) {
    const std::scoped_lock lock(state_->mutex);
    if (state_->stopping) {
        return;
    }
    state_->tasks.push_back(std::move(task));
    if (state_->tasks.size() > state_->idle && state_->threads.size() < state_->max_threads) {
        state_->threads.emplace_back([state = state_.get()] { state->work(); });
    }
    state_->changed.notify_one();
}

void ThreadPool::help() {
    std::unique_lock lock(state_->mutex);
    while (!state_->tasks.empty()) {
        state_->run_next(lock);
    }
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body, unsigned max_threads) {
    std::atomic<std::size_t> next = 0;
    std::atomic_flag failed;
    std::exception_ptr failure;
    const auto work = [&] {
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                body(index);
            }
        } catch (...) {
            next = count;
            if (!failed.test_and_set()) {
                failure = std::current_exception();
            }
        }
    };
    {
        const auto threads = std::min<std::size_t>(count, max_threads != 0 ? max_threads : processor_count());
        std::vector<std::jthread> helpers;
        for (std::size_t i = 1; i < threads; ++i) {
            helpers.emplace_back(work);
        }
        work();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace rwheel::base
