#pragma once

#include "wheel/byte_source.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace rwheel::wheel {

/// Thrown where a header points outside its file, or breaks its format.
struct MalformedBinary {};

/// The unsigned number of `width` bytes at `offset`, least significant first.
inline std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t width) {
    if (offset > bytes.size() || width > bytes.size() - offset) {
        throw MalformedBinary();
    }
    std::uint64_t value = 0;
    for (std::size_t i = width; i > 0; --i) {
        value = (value << 8U) | static_cast<unsigned char>(bytes[offset + i - 1]);
    }
    return value;
}

/// A part of a file that nobody has vouched for. No read leaves it.
class Region {
public:
    explicit Region(ByteSource& source) : source_(&source), size_(source.size()) {}

    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

    [[nodiscard]] Region part(std::uint64_t offset, std::uint64_t size) const {
        if (offset > size_ || size > size_ - offset) {
            throw MalformedBinary();
        }
        Region inner = *this;
        inner.start_ += offset;
        inner.size_ = size;
        return inner;
    }
    [[nodiscard]] Region from(std::uint64_t offset) const { return part(offset, size_ - std::min(offset, size_)); }

    /// Its first bytes: `most`, or all that it has.
    [[nodiscard]] std::string head(std::uint64_t most) const {
        std::string bytes(std::min(most, size_), '\0');
        for (std::size_t done = 0; done < bytes.size();) {
            done += source_->read(start_ + done, std::span(bytes).subspan(done));
        }
        return bytes;
    }

private:
    ByteSource* source_;
    std::uint64_t start_ = 0;
    std::uint64_t size_;
};

} // namespace rwheel::wheel
