#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/options/help.h"

#include <array>
#include <map>

namespace rwheel::cli {
namespace {

/// For each start of a command line, such as "rwheel cache", the words that may follow, with spaces between them.
/// A flag's own name leads to its values.
using Choices = std::map<std::string, std::string>;

const std::vector<std::string_view>& shells() {
    static const std::vector<std::string_view> names{"bash", "zsh", "fish", "powershell"};
    return names;
}

Choices choices(const catalogue::Catalogue& catalogue) {
    Choices all;
    for (const Command::Home place : {Command::Home::Native, Command::Home::Pip}) {
        all[full_name("", place)] = base::join(next_words(place, ""), " ");
        for (const Command& command : commands()) {
            if (command.summary.empty() || !command.lives_in(place)) {
                continue;
            }
            std::vector<std::string_view> names;
            for (const Option* option : command.options()) {
                if (!option->help.empty()) {
                    names.push_back(option->long_name());
                }
            }
            all[full_name(command.name, place)] = base::join(names, " ");
            if (const auto words = base::split_once(command.name, ' ')) {
                all[full_name(words->first, place)] = base::join(next_words(place, words->first), " ");
            }
        }
    }
    all["rwheel completions"] = base::join(shells(), " ");
    std::string& gpus = all[std::string(flags::gpu.long_name())] = "auto cpu";
    for (const catalogue::Architecture& architecture : catalogue.architectures) {
        gpus += " " + architecture.name;
    }
    return all;
}

/// Each script follows the words typed so far down the table, and offers file names where nothing in it fits.
struct Script {
    std::string_view before;
    /// With `@KEY@` and `@WORDS@`.
    std::string_view row;
    std::string_view after;
};

constexpr std::string_view posix_start = "_rwheel_words() {\n    case $1 in\n";
constexpr std::string_view posix_row = "    '@KEY@') echo '@WORDS@' ;;\n";

constexpr Script bash{posix_start, posix_row, R"(    *) return 1 ;;
    esac
}
_rwheel() {
    local key=rwheel word typed=${COMP_WORDS[COMP_CWORD]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        _rwheel_words "$key $word" >/dev/null && key="$key $word"
    done
    local words=$(_rwheel_words "${COMP_WORDS[COMP_CWORD-1]}" || _rwheel_words "$key")
    [[ $words == -* && $typed != -* ]] || COMPREPLY=($(compgen -W "$words" -- "$typed"))
}
complete -o default -F _rwheel rwheel
)"};

constexpr Script zsh{"#compdef rwheel\n_rwheel_words() {\n    case $1 in\n", posix_row, R"(    *) return 1 ;;
    esac
}
_rwheel() {
    local key=rwheel word
    for word in ${words[2,CURRENT-1]}; do
        _rwheel_words "$key $word" >/dev/null && key="$key $word"
    done
    local choices=$(_rwheel_words "$words[CURRENT-1]" || _rwheel_words "$key")
    if [[ $choices == -* && $PREFIX != -* ]]; then _files; else compadd -- ${=choices}; fi
}
if [[ $funcstack[1] == _rwheel ]]; then _rwheel; else compdef _rwheel rwheel; fi
)"};

constexpr Script fish{"function __rwheel_words\n    switch $argv[1]\n",
                      "    case '@KEY@'\n        printf '%s\\n' @WORDS@\n", R"fish(    case '*'
        return 1
    end
end
function __rwheel
    set -l key rwheel
    for word in (commandline -opc)[2..-1]
        __rwheel_words "$key $word" >/dev/null; and set key "$key $word"
    end
    __rwheel_words (commandline -opc)[-1]; or __rwheel_words $key
end
complete -c rwheel -a '(__rwheel)'
complete -c rwheel -f -n 'not __rwheel | string match -q -- "-*"'
)fish"};

constexpr Script powershell{R"(Register-ArgumentCompleter -Native -CommandName rwheel, rwheel.exe -ScriptBlock {
    param($typed, $line, $cursor)
    $words = @{
)",
                            "        '@KEY@' = '@WORDS@'\n", R"(    }
    $key = 'rwheel'
    foreach ($word in $line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor }) {
        if ($words.ContainsKey("$key $word")) { $key = "$key $word" }
    }
    if ($words.ContainsKey("$word")) { $key = "$word" }
    if ($typed.StartsWith('-') -or -not $words[$key].StartsWith('-')) {
        $words[$key].Split(' ') | Where-Object { $_.StartsWith($typed) }
    }
}
)"};

} // namespace

int completions_command(Session& session) {
    const Value shell{session.arguments().operands.front(), "the shell"};
    const Script script = std::array{bash, zsh, fish, powershell}.at(shell.one_of(shells()));
    std::string text(script.before);
    for (const auto& [key, words] : choices(catalogue::Catalogue::builtin())) {
        text += base::replace_all(base::replace_all(script.row, "@KEY@", key), "@WORDS@", words);
    }
    session.console().print(text.append(script.after));
    return 0;
}

} // namespace rwheel::cli
