#pragma once

#include "base/result.h"

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// A PEP 440 version. `1.0` and `1.0.0` are equal, though each prints as it was given.
///
/// It holds its normal text and a key whose byte order is the order of versions. Both nearly always fit in a
/// string's own storage, so copying allocates nothing and comparing is one `memcmp`, yet numbers have no limit.
class Version {
public:
    /// The version `0`.
    Version();
    static base::Result<Version> parse(std::string_view text);
    static Version from_release(const std::vector<std::uint64_t>& release);

    [[nodiscard]] const std::string& to_string() const noexcept { return text_; }
    /// A number too large for the type reads as the type's largest.
    [[nodiscard]] std::vector<std::uint64_t> release() const;
    /// The release number at `index`, or zero where the release is shorter.
    [[nodiscard]] std::uint64_t release_at(std::size_t index) const;
    /// The first two release numbers: 2.7 for 2.7.1+cpu.
    [[nodiscard]] Version series() const;
    /// What follows `+`, such as "rocm7.2"; empty if there is none.
    [[nodiscard]] std::string_view local() const;
    /// True for development releases too.
    [[nodiscard]] bool is_prerelease() const;

    [[nodiscard]] Version without_local() const;
    /// The epoch and release alone: `2.11.0` of `2.11.0a0+rocm7.13`.
    [[nodiscard]] Version base_version() const;

    [[nodiscard]] const std::string& sort_key() const noexcept { return key_; }
    bool operator==(const Version& other) const noexcept { return key_ == other.key_; }
    std::strong_ordering operator<=>(const Version& other) const noexcept { return key_ <=> other.key_; }

private:
    friend struct VersionParts;
    Version(std::string key, std::string text) : key_(std::move(key)), text_(std::move(text)) {}

    std::string key_;
    std::string text_;
};

} // namespace rwheel::spec
