#include "cli/options/arguments.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>
#include <map>
#include <span>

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

/// pip's flags that some command lacks. Neither they nor their starts may pass for the start of another.
constexpr std::string_view pips_other_flags =
    "--build-option --check-build-dependencies --global-option --no-proxy-env --no-use-pep517 "
    "--requirements-from-script --root";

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

class Parser {
public:
    Parser(const std::vector<std::string>& words, const std::vector<const Option*>& accepted, Dialect dialect)
        : rest_(words), spellings_(spellings_of(accepted)), dialect_(dialect) {}

    Arguments parse(bool to_first_operand) && {
        while (!rest_.empty()) {
            const std::string& word = take();
            if (word == "--") {
                result_.operands.insert(result_.operands.end(), rest_.begin(), rest_.end());
                break;
            }
            if (word.size() < 2 || !word.starts_with('-')) {
                result_.operands.push_back(word);
                if (to_first_operand) {
                    result_.operands.insert(result_.operands.end(), rest_.begin(), rest_.end());
                    break;
                }
            } else if (word.starts_with("--")) {
                read_long(word);
            } else {
                read_short(word);
            }
        }
        return std::move(result_);
    }

private:
    const std::string& take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

    /// Null, once it has been noted as unknown.
    const Spelling* find(std::string_view flag) {
        const auto found = std::ranges::find(spellings_, flag, &Spelling::name);
        if (found == spellings_.end()) {
            result_.unknown.emplace_back(flag);
            return nullptr;
        }
        return &*found;
    }

    /// Launchers also pass a whole line of a requirements file, `--flag value`, as one word.
    void read_long(std::string_view word) {
        const std::size_t end = word.find_first_of("= \t");
        const std::string_view typed = word.substr(0, end);
        if (const Spelling* spelling = find(dialect_ == Dialect::Pip ? unabbreviated(typed, spellings_) : typed)) {
            add(*spelling, end == std::string_view::npos ? std::nullopt : std::optional(word.substr(end + 1)));
        }
    }

    /// `-U`, `-qq`, `-Ur FILE`, `-rFILE` or `-r=FILE`.
    void read_short(std::string_view word) {
        for (word.remove_prefix(1); !word.empty();) {
            const Spelling* spelling = find(fmt::format("-{}", word.front()));
            word.remove_prefix(1);
            if (spelling == nullptr) {
                return;
            }
            const bool has_separator = word.find_first_of("= \t") == 0;
            if (!word.empty() && (has_separator || !spelling->option->is_switch())) {
                add(*spelling, word.substr(has_separator ? 1 : 0));
                return;
            }
            add(*spelling, std::nullopt);
        }
    }

    void add(const Spelling& spelling, std::optional<std::string_view> attached) {
        const Option& option = *spelling.option;
        const std::string origin(spelling.name.size() == 2 ? option.long_name() : spelling.name);
        if (option.is_switch() && attached) {
            throw base::bad_input(fmt::format("`{}` takes no value", spelling.name));
        }
        if (option.is_switch()) {
            const bool negated = base::has(base::split_words(option.negations), spelling.name);
            result_.options.push_back({&option, {negated ? "false" : "true", origin}});
            return;
        }
        if (!attached && rest_.empty()) {
            throw base::bad_input(fmt::format("`{}` needs a value", spelling.name));
        }
        const std::string_view text = attached ? *attached : take();
        // A setting for a build, such as `--build-option=--cpp_ext`, only looks like a flag.
        if (text.starts_with("--") && !base::contains(text, "=")) {
            throw base::bad_input(
                fmt::format("`{}` needs a value ({}), but `{}` follows it", origin, option.value, text));
        }
        result_.options.push_back({&option, {std::string(base::trim(text)), origin}});
    }

    std::span<const std::string> rest_;
    std::vector<Spelling> spellings_;
    Dialect dialect_;
    Arguments result_;
};

} // namespace

Arguments Arguments::parse(const std::vector<std::string>& words, const std::vector<const Option*>& accepted,
                           Dialect dialect, bool to_first_operand) {
    return Parser(words, accepted, dialect).parse(to_first_operand);
}

} // namespace rwheel::cli
