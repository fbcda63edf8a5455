#pragma once

// Debian 12 has Catch2 2, and Debian 13 has Catch2 3.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "base/error.h"
#include "base/text/text.h"

namespace rwheel::test {

using base::contains;

/// The error that `action` throws; the test fails if there is none.
template <typename Action>
base::Error error_from(Action&& action) {
    try {
        action();
    } catch (const base::Error& error) {
        return error;
    }
    FAIL("expected an error");
    return base::bad_input("");
}

} // namespace rwheel::test
