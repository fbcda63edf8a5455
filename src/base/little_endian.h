#pragma once

#include <cstdint>
#include <string>

namespace rwheel::base {

/// The low `width` bytes of `value`, least significant first.
inline std::string little_endian(std::uint64_t value, std::size_t width) {
    std::string bytes;
    for (; bytes.size() < width; value >>= 8) {
        bytes += static_cast<char>(value);
    }
    return bytes;
}

} // namespace rwheel::base
