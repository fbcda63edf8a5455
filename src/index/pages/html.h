#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rwheel::index {

struct HtmlTag {
    std::string_view name;
    /// Values still have their entities.
    std::vector<std::pair<std::string_view, std::string_view>> attributes;
    /// What follows it, up to the next tag; nothing for a script or style.
    std::string_view text;

    [[nodiscard]] bool is(std::string_view lower_case_name) const;
    /// With entities decoded. An attribute without a value is present and empty.
    [[nodiscard]] std::optional<std::string> attribute(std::string_view lower_case_name) const;
};

/// Visits each start tag outside comments and scripts. Like a browser, it accepts any text.
void for_each_tag(std::string_view html, const std::function<void(const HtmlTag&)>& visit);

} // namespace rwheel::index
