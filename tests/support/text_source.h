#pragma once

#include "wheel/byte_source.h"

#include <string_view>

namespace rwheel::test {

/// A read past its end throws.
class TextSource final : public wheel::ByteSource {
public:
    explicit TextSource(std::string_view bytes) : bytes_(bytes) {}

    [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
    std::size_t read(std::uint64_t offset, std::span<char> buffer) override {
        static_cast<void>(bytes_.at(offset));
        return bytes_.copy(buffer.data(), buffer.size(), offset);
    }

private:
    std::string_view bytes_;
};

} // namespace rwheel::test
