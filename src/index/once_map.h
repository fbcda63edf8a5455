#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace rwheel::index {

enum class Progress { New, Pending, Done };

/// Values that are each computed once, by the first thread that asks, while any others wait. A failure is kept too.
template <typename Value>
class OnceMap {
public:
    explicit OnceMap(std::function<void()> on_done = [] {}) : on_done_(std::move(on_done)) {}

    /// A key is new only the first time that anyone mentions it.
    Progress mention(const std::string& key) {
        const std::scoped_lock guard(mutex_);
        const auto [slot, added] = slots_.try_emplace(key);
        return added ? Progress::New : slot->second.done ? Progress::Done : Progress::Pending;
    }

    template <typename Compute>
    const Value& get(const std::string& key, const Compute& compute) {
        Slot& slot = slot_of(key);
        const std::scoped_lock guard(slot.mutex);
        finish(slot, compute);
        if (slot.failure) {
            std::rethrow_exception(slot.failure);
        }
        return *slot.value;
    }

    /// Leaves a failure for whoever needs the value, and the work to any thread that is at it already.
    /// False if `compute` gave nothing, so that the key is still open.
    template <typename Compute>
    bool prepare(const std::string& key, const Compute& compute) {
        Slot& slot = slot_of(key);
        const std::unique_lock lock(slot.mutex, std::try_to_lock);
        return !lock || finish(slot, compute);
    }

private:
    struct Slot {
        std::mutex mutex;
        std::atomic<bool> done = false;
        std::optional<Value> value;
        std::exception_ptr failure;
    };

    Slot& slot_of(const std::string& key) {
        const std::scoped_lock guard(mutex_);
        return slots_[key];
    }

    template <typename Compute>
    bool finish(Slot& slot, const Compute& compute) {
        if (slot.done) {
            return true;
        }
        try {
            slot.value = compute();
        } catch (...) {
            slot.failure = std::current_exception();
        }
        if (slot.value || slot.failure) {
            slot.done = true;
            on_done_();
        }
        return slot.done;
    }

    std::function<void()> on_done_;
    std::mutex mutex_;
    std::unordered_map<std::string, Slot> slots_;
};

} // namespace rwheel::index
