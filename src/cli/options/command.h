#pragma once

#include "cli/options/option.h"

#include <string_view>
#include <vector>

namespace rwheel::cli {

class Session;

struct Command {
    /// Whether it is run as `rwheel NAME`, as `rwheel pip NAME`, or as either.
    enum class Home { Native, Pip, Both };

    /// One word, or two as in "cache dir".
    std::string_view name;
    Home home;
    /// As help shows them: "NAME...". Empty if it takes none.
    std::string_view operands;
    /// Empty hides it from help.
    std::string_view summary;
    /// Command lines, one a line, without the leading `rwheel`.
    std::string_view examples;
    std::vector<OptionGroup> groups;
    /// Returns the exit status.
    int (*run)(Session&);
    /// Whether all that follows its first operand is another program's.
    bool runs_program = false;

    [[nodiscard]] bool lives_in(Home place) const noexcept { return home == place || home == Home::Both; }
    /// `sync` and `run`.
    [[nodiscard]] bool is_for_project() const noexcept {
        return home == Home::Native && (name == "sync" || name == "run");
    }
    /// `groups`, and then those that every command has.
    [[nodiscard]] std::vector<OptionGroup> all_groups() const;
    [[nodiscard]] std::vector<const Option*> options() const;
};

/// In the order of help.
const std::vector<Command>& commands();
/// Null if there is none.
const Command* find_command(std::string_view name, Command::Home place);

} // namespace rwheel::cli
