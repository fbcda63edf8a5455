#pragma once

#include "base/error.h"

#include <utility>
#include <variant>

namespace rwheel::base {

/// A value or the reason why there is none. Reading the value of a failure throws its error.
template <typename T>
class [[nodiscard]] Result {
public:
    Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
    Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

    explicit operator bool() const noexcept { return state_.index() == 0; }
    [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

    [[nodiscard]] const T& value() const& {
        throw_if_failed();
        return std::get<0>(state_);
    }
    [[nodiscard]] T value() && {
        throw_if_failed();
        return std::get<0>(std::move(state_));
    }
    const T& operator*() const& { return value(); }
    T operator*() && { return std::move(*this).value(); }
    const T* operator->() const { return &value(); }

private:
    void throw_if_failed() const {
        if (!*this) {
            throw Error(error());
        }
    }

    std::variant<T, Error> state_;
};

} // namespace rwheel::base
