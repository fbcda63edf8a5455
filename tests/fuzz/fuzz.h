#pragma once

#include "base/text/format.h"

#include <cstdint>
#include <cstdlib>
#include <string_view>

/// Each target defines this, and checks the laws of one parser on any bytes.
void check_input(std::string_view input);

/// Stops the fuzzer, which saves the input, unless the law holds.
inline void require(bool holds, std::string_view law) {
    if (!holds) {
        fmt::print(stderr, "A law is broken: {}\n", law);
        std::abort();
    }
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    check_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
