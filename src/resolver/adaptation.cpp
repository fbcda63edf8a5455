#include "resolver/adaptation.h"

#include <algorithm>
#include <chrono>
#include <ranges>

namespace rwheel::resolver {

std::int64_t date_of_wheels_for(const spec::Version& python) {
    const std::chrono::year year(2012 + static_cast<int>(python.release_at(1)));
    return std::chrono::sys_seconds(std::chrono::sys_days(year / std::chrono::April / 1)).time_since_epoch().count();
}

std::optional<std::int64_t> StartingPoint::date() const {
    return dates.empty() ? std::nullopt : std::optional(std::ranges::min(dates | std::views::values));
}

} // namespace rwheel::resolver
