#include "cli/options/arguments.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>

namespace rwheel::cli {
namespace {

struct Spelling {
    const Option* option;
    std::string_view name;
};

std::vector<Spelling> spellings_of(const std::vector<const Option*>& options) {
    std::vector<Spelling> all;
    for (const Option* option : options) {
        for (const std::string_view name : option->spellings()) {
            all.push_back({option, name});
        }
    }
    return all;
}

/// pip's flags that rwheel lacks. Neither they nor their starts may pass for the start of another, as `--root` would.
constexpr std::string_view pips_other_flags =
    "--abi --all-releases --build-option --check-build-dependencies --global-option --ignore-requires-python "
    "--implementation --no-use-pep517 --no-verify --only-deps --only-final --prefix --report "
    "--root --uptodate --use-deprecated";

/// pip takes any start of a flag that is not ambiguous, and so reads `--index` as `--index-url`.
std::string_view unabbreviated(std::string_view flag, const std::vector<Spelling>& spellings) {
    if (flag == "--index") {
        return "--index-url";
    }
    std::map<const Option*, std::string_view> matches;
    for (const Spelling& spelling : spellings) {
        if (spelling.name == flag) {
            return flag;
        }
        if (spelling.name.starts_with(flag)) {
            matches.emplace(spelling.option, spelling.name);
        }
    }
    const auto starts_other = [&](std::string_view other) { return other.starts_with(flag); };
    const bool is_clear =
        matches.size() == 1 && std::ranges::none_of(base::split_words(pips_other_flags), starts_other);
    return is_clear ? matches.begin()->second : flag;
}

/// Gives each long flag's value a word of its own, or `--flag=` would take the next word. Launchers also pass a whole
/// line of a requirements file, `--flag value`, as one word.
std::vector<std::string> normalized(const std::vector<std::string>& words, const std::vector<Spelling>& spellings,
                                    Dialect dialect) {
    std::vector<std::string> result;
    bool operands_only = false;
    for (const std::string& word : words) {
        operands_only = operands_only || word == "--";
        if (operands_only || !word.starts_with('-')) {
            result.push_back(word);
            continue;
        }
        const std::size_t end = word.find_first_of("= \t");
        const std::string_view typed = std::string_view(word).substr(0, end);
        const std::string_view flag =
            dialect == Dialect::Pip && word.starts_with("--") ? unabbreviated(typed, spellings) : typed;
        const auto known = std::ranges::find(spellings, flag, &Spelling::name);
        if (known == spellings.end()) {
            result.push_back(word);
            continue;
        }
        result.emplace_back(flag);
        if (end != std::string::npos && known->option->is_switch()) {
            throw base::bad_input(fmt::format("`{}` takes no value", flag));
        }
        if (end != std::string::npos) {
            result.push_back(word.substr(end + 1));
        }
    }
    return result;
}

bool is_mentioned(std::string_view name, const std::vector<std::string>& words) {
    return std::ranges::any_of(words, [&](const std::string& word) {
        const bool short_flags = word.starts_with('-') && !word.starts_with("--");
        return word == name || (name.size() == 2 && short_flags && word.find(name[1]) != std::string::npos);
    });
}

Value value_of(const Spelling& spelling, const std::string& result) {
    const Option& option = *spelling.option;
    std::string origin(spelling.name.size() == 2 ? option.long_name() : spelling.name);
    if (option.is_switch()) {
        const bool negated = base::has(base::split_words(option.negations), spelling.name);
        return {negated ? "false" : "true", std::move(origin)};
    }
    // A setting for a build, such as `--build-option=--cpp_ext`, only looks like a flag.
    if (result.starts_with("--") && !base::contains(result, "=")) {
        throw base::bad_input(
            fmt::format("`{}` needs a value ({}), but `{}` follows it", origin, option.value, result));
    }
    return {std::string(base::trim(result)), std::move(origin)};
}

void add_remaining(Arguments& arguments, const std::vector<std::string>& remaining) {
    bool operands_only = false;
    for (const std::string& word : remaining) {
        if (word == "--" && !operands_only) {
            operands_only = true;
        } else if (!operands_only && word.size() > 1 && word.starts_with('-')) {
            arguments.unknown.push_back(word.substr(0, word.find_first_of("= ")));
        } else {
            arguments.operands.push_back(word);
        }
    }
}

} // namespace

Arguments Arguments::parse(const std::vector<std::string>& words, const std::vector<const Option*>& accepted,
                           Dialect dialect) {
    const std::vector<Spelling> spellings = spellings_of(accepted);
    std::vector<std::string> line = normalized(words, spellings, dialect);

    CLI::App app;
    app.set_help_flag();
    app.allow_extras()->allow_windows_style_options(false);
    // CLI11 compares each new option with all before it, which for a hundred takes longer than a whole `list`.
    std::map<const CLI::Option*, Spelling> added;
    for (const Spelling& spelling : spellings) {
        if (is_mentioned(spelling.name, line)) {
            const std::string name(spelling.name);
            CLI::Option* option = spelling.option->is_switch() ? app.add_flag(name) : app.add_option(name);
            added.emplace(option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll), spelling);
        }
    }
    const std::string last = line.empty() ? "" : line.back();
    try {
        std::ranges::reverse(line);
        app.parse(line);
    } catch (const CLI::ArgumentMismatch&) {
        throw base::bad_input(fmt::format("`{}` needs a value", last));
    } catch (const CLI::ParseError& error) {
        throw base::bad_input(error.what());
    }

    Arguments arguments;
    std::map<const CLI::Option*, std::size_t> taken;
    for (const CLI::Option* option : app.parse_order()) {
        const Spelling& spelling = added.at(option);
        arguments.options.push_back({spelling.option, value_of(spelling, option->results().at(taken[option]++))});
    }
    add_remaining(arguments, app.remaining());
    return arguments;
}

} // namespace rwheel::cli
