#pragma once

#include "cli/options/command.h"

#include <string>

namespace rwheel::cli {

/// The commands of `place` whose names start with the word `family`, or all of them if it is empty.
std::string overview(Command::Home place, std::string_view family);
std::string help_for(const Command& command, Command::Home place);
/// "rwheel pip install".
std::string full_name(std::string_view command, Command::Home place);

/// The words that may follow `family` in `place`, each once: with "cache", they are "dir", "size" and so on.
std::vector<std::string_view> next_words(Command::Home place, std::string_view family);

} // namespace rwheel::cli
