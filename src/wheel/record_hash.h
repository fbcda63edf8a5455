#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace rwheel::wheel {

/// `sha256=BASE64`, or nothing. There is one for each file of each wheel, so it takes no allocation.
class RecordHash {
public:
    RecordHash() = default;
    /// Text of any other form gives nothing.
    explicit RecordHash(std::string_view text) {
        if (text.size() == text_.size() && text.starts_with("sha256=")) {
            std::ranges::copy(text, text_.begin());
        }
    }

    [[nodiscard]] bool empty() const noexcept { return text_.front() == '\0'; }
    [[nodiscard]] std::string_view view() const noexcept { return {text_.data(), empty() ? 0 : text_.size()}; }

private:
    std::array<char, 50> text_{};
};

} // namespace rwheel::wheel
