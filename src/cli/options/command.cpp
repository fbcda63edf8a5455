#include "cli/options/command.h"

#include <algorithm>

namespace rwheel::cli {

std::vector<OptionGroup> Command::all_groups() const {
    std::vector<OptionGroup> all = groups;
    all.push_back(options_in(Group::General));
    return all;
}

std::vector<const Option*> Command::options() const {
    std::vector<const Option*> all;
    for (const OptionGroup& group : all_groups()) {
        all.insert(all.end(), group.options.begin(), group.options.end());
    }
    return all;
}

const Command* find_command(std::string_view name, Command::Home place) {
    const auto found = std::ranges::find_if(
        commands(), [&](const Command& each) { return each.name == name && each.lives_in(place); });
    return found == commands().end() ? nullptr : &*found;
}

} // namespace rwheel::cli
