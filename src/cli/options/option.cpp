#include "cli/options/option.h"

#include "base/text/text.h"

#include <algorithm>
#include <array>

namespace rwheel::cli {
namespace {

std::vector<const Option*>& defined_options() {
    static std::vector<const Option*> options;
    return options;
}

} // namespace

Flag::Flag(const Option& option) noexcept : Option(option) {
    defined_options().push_back(this);
}

const std::vector<const Option*>& all_options() {
    return defined_options();
}

OptionGroup options_in(Group group) {
    constexpr std::array titles{"",        "Changes",       "Projects", "Requirements", "GPU", "Environment",
                                "Indexes", "Source builds", "Network",  "General"};
    OptionGroup found{titles.at(static_cast<std::size_t>(group))};
    std::ranges::copy_if(all_options(), std::back_inserter(found.options),
                         [&](const Option* option) { return option->group == group; });
    return found;
}

std::string_view Option::long_name() const {
    const std::string_view rest = names.substr(names.find("--"));
    return rest.substr(0, rest.find(' '));
}

std::string_view Option::short_name() const {
    return names.starts_with("--") ? "" : names.substr(0, 2);
}

std::vector<std::string_view> Option::spellings() const {
    std::vector<std::string_view> all = base::split_words(names);
    std::ranges::copy(base::split_words(negations), std::back_inserter(all));
    return all;
}

} // namespace rwheel::cli
