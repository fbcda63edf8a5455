#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rwheel::cli {

/// How far one download is, and how fast it goes.
class Progress {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// `done` may count bytes from an earlier run, which say nothing of the speed.
    Progress(std::string name, std::uint64_t done, Time now);

    void advance(std::uint64_t done, std::optional<std::uint64_t> total, Time now);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] std::optional<std::uint64_t> total() const noexcept { return total_; }
    /// "torch  ━━━━╸─────  91.4/182.9 MiB  24.8 MiB/s  4s left", in fewer than `width` columns.
    [[nodiscard]] std::string line(std::size_t width, bool color) const;

private:
    std::string name_;
    std::uint64_t done_;
    std::optional<std::uint64_t> total_;
    std::uint64_t sampled_bytes_;
    Time sampled_at_;
    double bytes_per_second_ = 0;
};

/// "torch 2.13.0" for a wheel's file name; any other name as it is.
std::string short_name(std::string_view download);

/// The first `columns` characters of UTF-8 text.
std::string_view first_columns(std::string_view text, std::size_t columns);

} // namespace rwheel::cli
