#include "index/pages/page.h"

#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/http/url.h"
#include "spec/filename.h"

#include <chrono>

namespace rwheel::index {

File File::at(std::string_view url) {
    File file{.filename = spec::last_component(base::url_filename(url)), .url = std::string(without_fragment(url))};
    if (const auto parts = base::split_once(url, '#')) {
        for (const auto field : base::split(parts->second, '&')) {
            if (const auto hash = spec::FileHash::parse(field)) {
                file.hashes.push_back(*hash);
            }
        }
    }
    spec::sort_strongest_first(file.hashes);
    return file;
}

std::optional<std::int64_t> parse_timestamp(std::string_view text) {
    using namespace std::chrono;
    if (text.size() < std::string_view("2026-07-08T11:28:53").size()) {
        return std::nullopt;
    }
    bool sound = true;
    const auto field = [&](std::size_t start, std::size_t length) {
        const auto number = base::parse_unsigned(text.substr(start, length));
        sound = sound && number;
        return static_cast<unsigned>(number.value_or(0));
    };
    const year_month_day date{year(static_cast<int>(field(0, 4))), month(field(5, 2)), day(field(8, 2))};
    const auto time = hours(field(11, 2)) + minutes(field(14, 2)) + seconds(field(17, 2));
    return sound && date.ok() ? std::optional((sys_days(date) + time).time_since_epoch().count()) : std::nullopt;
}

} // namespace rwheel::index
