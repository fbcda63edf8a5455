#pragma once

#include "base/result.h"
#include "spec/version.h"

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace rwheel::catalogue {

/// It compares by its numbers, and prints as it was written: NVIDIA's `580.95.05` keeps its zero.
class DriverVersion {
public:
    static base::Result<DriverVersion> parse(std::string_view text);
    /// NVIDIA's own number is the last five digits of the one that Windows shows: 32.0.15.9166 is 591.66.
    static std::optional<DriverVersion> from_windows(std::string_view windows_version);

    [[nodiscard]] const std::string& to_string() const noexcept { return text_; }
    std::strong_ordering operator<=>(const DriverVersion& other) const noexcept { return numbers_ <=> other.numbers_; }

private:
    DriverVersion(spec::Version numbers, std::string_view text) : numbers_(std::move(numbers)), text_(text) {}

    spec::Version numbers_;
    std::string text_;
};

} // namespace rwheel::catalogue
