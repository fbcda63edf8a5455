#include "cli/route.h"

#include "base/format.h"
#include "base/lists.h"
#include "cli/help.h"
#include "cli/option_groups.h"

namespace rwheel::cli {
namespace {

bool takes_value(std::string_view flag) {
    for (const OptionGroup& group : {groups::general(), groups::environment(), groups::network(), groups::gpu()}) {
        for (const Option* option : group.options) {
            if (base::has(option->spellings(), flag)) {
                return !option->is_switch();
            }
        }
    }
    return false;
}

/// Removes and returns the first word that is neither a flag nor its value.
std::string take_word(std::vector<std::string>& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (!words[i].starts_with('-')) {
            std::string word = std::move(words[i]);
            words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
            return word;
        }
        i += takes_value(words[i]) ? 1 : 0;
    }
    return "";
}

} // namespace

Route Route::find(std::vector<std::string> words, Dialect tool) {
    Route route;
    std::string word = take_word(words);
    if (word == "help") {
        route.help = true;
        word = take_word(words);
    }
    if (tool == Dialect::Pip || word == "pip") {
        route.place = Command::Home::Pip;
        word = tool == Dialect::Pip ? word : take_word(words);
    }
    if (!word.empty() && !next_words(route.place, word).empty()) {
        route.family = std::exchange(word, take_word(words));
    }
    route.command = find_command(route.family.empty() ? word : fmt::format("{} {}", route.family, word), route.place);
    route.unknown_word = route.command == nullptr ? word : "";
    route.rest = std::move(words);
    return route;
}

} // namespace rwheel::cli
