#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace rwheel::index {

enum class Progress { New, Pending, Settled };

/// Values that are each computed once, by the first thread that asks, while any others wait. A failure is kept too.
template <typename Value>
class OnceMap {
public:
    explicit OnceMap(std::function<void()> on_settled = [] {}) : on_settled_(std::move(on_settled)) {}

    /// A key is new only the first time that anyone mentions it.
    Progress mention(const std::string& key) {
        const std::scoped_lock guard(mutex_);
        const auto [slot, added] = slots_.try_emplace(key);
        return added ? Progress::New : slot->second.settled ? Progress::Settled : Progress::Pending;
    }

    template <typename Compute>
    const Value& get(const std::string& key, const Compute& compute) {
        auto& slot = settle(key, compute);
        if (slot.failure) {
            std::rethrow_exception(slot.failure);
        }
        return *slot.value;
    }

    /// Leaves a failure for whoever needs the value.
    template <typename Compute>
    void prepare(const std::string& key, const Compute& compute) {
        settle(key, compute);
    }

private:
    struct Slot {
        std::mutex mutex;
        std::atomic<bool> settled = false;
        std::optional<Value> value;
        std::exception_ptr failure;
    };

    template <typename Compute>
    Slot& settle(const std::string& key, const Compute& compute) {
        std::unique_lock lookup(mutex_);
        auto& slot = slots_[key];
        lookup.unlock();
        const std::scoped_lock guard(slot.mutex);
        if (!slot.settled) {
            try {
                slot.value.emplace(compute());
            } catch (...) {
                slot.failure = std::current_exception();
            }
            slot.settled = true;
            on_settled_();
        }
        return slot;
    }

    std::function<void()> on_settled_;
    std::mutex mutex_;
    std::map<std::string, Slot> slots_;
};

} // namespace rwheel::index
