#pragma once

#include <cstdint>
#include <utility>

namespace rwheel::base {

/// Owns a file descriptor or a Windows handle.
class Handle {
public:
    Handle() = default;
    explicit Handle(std::intptr_t native) : native_(native) {}
    Handle(Handle&& other) noexcept : native_(std::exchange(other.native_, invalid)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(native_, other.native_);
        return *this;
    }
    ~Handle();

    explicit operator bool() const noexcept { return native_ != invalid; }
    [[nodiscard]] std::intptr_t native() const noexcept { return native_; }

private:
    static constexpr std::intptr_t invalid = -1;
    std::intptr_t native_ = invalid;
};

} // namespace rwheel::base
