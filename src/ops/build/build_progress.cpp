#include "ops/build/build_progress.h"

#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::ops {

std::string_view last_count_in(std::string_view log) {
    for (std::size_t at = log.rfind('['); at != std::string_view::npos;
         at = at == 0 ? std::string_view::npos : log.rfind('[', at - 1)) {
        const std::string_view rest = log.substr(at + 1);
        const std::size_t end = rest.find_first_not_of(" 0123456789/%");
        const std::string_view count = base::trim(rest.substr(0, end));
        if (end != std::string_view::npos && rest[end] == ']' && count.find_first_of("/%") != std::string_view::npos) {
            return count;
        }
    }
    return {};
}

void BuildProgress::show(std::string_view log) {
    const auto now = Clock::now();
    if (now - shown_ < std::chrono::seconds(1)) {
        return;
    }
    shown_ = now;
    const std::string_view count = last_count_in(log);
    const std::string text = fmt::format("{} ({}{}{})", activity_, count, count.empty() ? "" : ", ",
                                         base::format_duration(std::chrono::duration<double>(now - started_).count()));
    if (now - noted_ >= std::chrono::minutes(1)) {
        noted_ = now;
        reporter_.step(text);
    }
    reporter_.activity(text);
}

} // namespace rwheel::ops
