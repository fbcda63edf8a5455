#include "cli/options/help.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::cli {
namespace {

bool is_listed(const Command& command, Command::Home place, std::string_view family) {
    return !command.summary.empty() && command.lives_in(place) &&
           (family.empty() || command.name.starts_with(fmt::format("{} ", family)));
}

std::string examples_text(std::string_view examples) {
    std::string text = "\nExamples:\n";
    for (const std::string_view line : base::split_lines(examples)) {
        text += fmt::format("  rwheel {}\n", line);
    }
    return text;
}

std::string option_line(const Option& option) {
    const std::string_view short_name = option.short_name();
    const std::string usage = fmt::format("{:<4}{} {}", short_name.empty() ? "" : fmt::format("{},", short_name),
                                          option.long_name(), option.value);
    return fmt::format("  {:<33} {}\n", usage, option.help);
}

} // namespace

std::string full_name(std::string_view command, Command::Home place) {
    return fmt::format("rwheel{}{}{}", place == Command::Home::Pip ? " pip" : "", command.empty() ? "" : " ", command);
}

std::string overview(Command::Home place, std::string_view family) {
    const bool top = place == Command::Home::Native && family.empty();
    std::string text =
        top ? "A Python package installer that picks the PyTorch build for your GPU, and checks that it works.\n\n"
            : "";
    text += fmt::format("Usage: {} COMMAND [OPTION]...\n\nCommands:\n", full_name(family, place));
    std::string examples =
        top ? "setup ComfyUI\ninstall torch torchvision --gpu auto\ninstall -r requirements.txt\nwhy numpy\nundo\n"
            : "";
    for (const Command& command : commands()) {
        if (!is_listed(command, place, family)) {
            continue;
        }
        text +=
            fmt::format("  {:<18}{}\n", command.name.substr(family.empty() ? 0 : family.size() + 1), command.summary);
        if (!family.empty()) {
            examples += fmt::format("{}\n", base::split_lines(command.examples).front());
        }
    }
    if (top) {
        text += fmt::format("  {:<18}{}\n", "pip", "The commands of `uv pip` and pip, with their flags");
    }
    text += examples_text(examples.empty()
                              ? "pip install -r requirements.txt\npip compile requirements.in -o requirements.txt"
                              : examples);
    return text + fmt::format("\n`{} COMMAND --help` shows a command's options, and `rwheel --version` the version.\n",
                              full_name(family, place));
}

std::string help_for(const Command& command, Command::Home place) {
    std::string text = command.summary.empty() ? "" : fmt::format("{}.\n\n", command.summary);
    text += fmt::format("Usage: {} [OPTION]...{}{}\n", full_name(command.name, place),
                        command.operands.empty() ? "" : " ", command.operands);
    text += examples_text(command.examples);
    for (const OptionGroup& group : command.all_groups()) {
        std::string lines;
        for (const Option* option : group.options) {
            lines += option->help.empty() ? "" : option_line(*option);
        }
        if (!group.title.empty() && !lines.empty()) {
            text += fmt::format("\n{}:\n{}", group.title, lines);
        }
    }
    return text;
}

std::vector<std::string_view> next_words(Command::Home place, std::string_view family) {
    std::vector<std::string_view> words;
    for (const Command& command : commands()) {
        if (is_listed(command, place, family)) {
            base::add_once(words, base::split(command.name, ' ').at(family.empty() ? 0 : 1));
        }
    }
    if (place == Command::Home::Native && family.empty()) {
        words.emplace_back("pip");
    }
    return words;
}

} // namespace rwheel::cli
