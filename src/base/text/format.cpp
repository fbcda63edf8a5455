#include "base/text/format.h"

#include <array>
#include <span>

namespace rwheel::base {

std::string some_of(const std::vector<std::string>& items, std::size_t most) {
    return items.size() <= most
               ? join(items, ", ")
               : fmt::format("{} and {} more", join(std::span(items).first(most), ", "), items.size() - most);
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::uint64_t bytes) {
    if (bytes < 1024) {
        return fmt::format("{} B", bytes);
    }
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
    double amount = static_cast<double>(bytes) / 1024;
    std::size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < units.size(); ++unit) {
        amount /= 1024;
    }
    return fmt::format("{:.1f} {}", amount, units[unit]);
}

std::string format_duration(double seconds) {
    if (seconds < 1) {
        return fmt::format("{}ms", static_cast<int>(seconds * 1000));
    }
    if (seconds < 60) {
        return fmt::format("{:.1f}s", seconds);
    }
    const auto whole = static_cast<std::int64_t>(seconds);
    if (whole < 3600) {
        return fmt::format("{}m {:02}s", whole / 60, whole % 60);
    }
    return fmt::format("{}h {:02}m", whole / 3600, whole % 3600 / 60);
}

} // namespace rwheel::base
