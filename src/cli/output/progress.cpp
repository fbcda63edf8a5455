#include "cli/output/progress.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/output/console.h"

#include <algorithm>
#include <cmath>

namespace rwheel::cli {
namespace {

std::string repeated(std::string_view text, std::size_t count) {
    return base::join(std::vector(count, text), "");
}

std::string time_left(double seconds) {
    const double whole = std::ceil(seconds);
    return (whole < 60 ? fmt::format("{:.0f}s", whole) : base::format_duration(whole)) + " left";
}

} // namespace

Progress::Progress(std::string name, std::uint64_t done, Time now)
    : name_(std::move(name)), done_(done), sampled_bytes_(done), sampled_at_(now) {}

void Progress::advance(std::uint64_t done, std::optional<std::uint64_t> total, Time now) {
    constexpr double sample_seconds = 0.2;
    constexpr double memory_seconds = 3;
    done_ = done;
    total_ = total;
    const double seconds = std::chrono::duration<double>(now - sampled_at_).count();
    if (seconds >= sample_seconds) {
        const double speed = static_cast<double>(done - std::min(done, sampled_bytes_)) / seconds;
        const double weight = bytes_per_second_ == 0 ? 1 : 1 - std::exp(-seconds / memory_seconds);
        bytes_per_second_ += weight * (speed - bytes_per_second_);
        sampled_bytes_ = done;
        sampled_at_ = now;
    }
}

std::string Progress::line(std::size_t width, bool color) const {
    constexpr std::size_t figure_columns = 48;
    constexpr std::size_t widest_bar = 30;
    const std::uint64_t total = std::max(total_.value_or(0), done_);
    const bool moving = bytes_per_second_ >= 1;
    const std::string figures =
        fmt::format("{:>21} {:>13} {}", base::format_bytes(done_) + (total_ ? " / " + base::format_bytes(total) : ""),
                    moving ? base::format_bytes(static_cast<std::uint64_t>(bytes_per_second_)) + "/s" : "",
                    moving && total_ ? time_left(static_cast<double>(total - done_) / bytes_per_second_) : "");

    const std::size_t room = width - 1 - std::min(width - 1, figure_columns + 2);
    const std::size_t name_columns = std::min<std::size_t>(std::max<std::size_t>(room * 3 / 5, 10), 34);
    const std::string name = fmt::format("{:<{}}", first_columns(name_, name_columns), name_columns);
    if (room <= name_columns || figures.size() > figure_columns) {
        return std::string(first_columns(fmt::format("{} {}", name, figures), width - 1));
    }
    const std::size_t bar = std::min(room - name_columns, widest_bar);
    const auto full = static_cast<std::size_t>(total_ && total > 0 ? bar * done_ / total : 0);
    return fmt::format("{} {}{} {}", name, styled(repeated("━", full), Style::Green, color),
                       styled(repeated("─", bar - full), Style::Dim, color), figures);
}

std::string short_name(std::string_view download) {
    const std::vector<std::string_view> parts = base::split(download, '-');
    return download.ends_with(".whl") && parts.size() > 2
               ? fmt::format("{} {}", base::replace_all(parts[0], "_", "-"), parts[1])
               : std::string(download);
}

std::string_view first_columns(std::string_view text, std::size_t columns) {
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool starts_character = (static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80U;
        if (starts_character && columns-- == 0) {
            return text.substr(0, i);
        }
    }
    return text;
}

} // namespace rwheel::cli
