#include "spec/readme.h"

#include "base/lists.h"
#include "base/text/text.h"

#include <algorithm>
#include <array>
#include <span>

namespace rwheel::spec {
namespace {

using Words = std::span<const std::string_view>;

std::string_view unquoted_word(std::string_view word) {
    const std::size_t start = std::min(word.find_first_not_of("'\""), word.size());
    return word.substr(start, word.find_last_not_of("'\"") + 1 - start);
}

/// As in `pip install package_name`.
bool is_placeholder(const UserRequirement& line) {
    const std::string name = line.name ? line.name->to_string() : "";
    return std::ranges::any_of(base::split(name, '-'), [](std::string_view word) {
        return base::has(
            base::split_words("package packages packagename pkg module modulename library name xxx your missing"),
            word);
    });
}

void read_pip_install(Words words, const Origin& origin, Readme& readme) {
    constexpr std::array harmless{"-U", "--upgrade", "--user", "-q", "--quiet", "--no-cache-dir", "--pre", "-v"};
    if (words.size() > 1 && words.front() == "-r") {
        readme.files.emplace_back(unquoted_word(words[1]));
    }
    std::vector<UserRequirement> lines;
    for (const std::string_view word : words) {
        if (base::has(harmless, word)) {
            continue;
        }
        const auto line = UserRequirement::parse(unquoted_word(word.substr(0, word.find_last_not_of(',') + 1)));
        // The rest of such a line is prose, or has a blank for the reader to fill in.
        if (word.starts_with('-') || !line || is_placeholder(*line) ||
            (line->source && line->source->url.starts_with("file:"))) {
            return;
        }
        lines.emplace_back(*line).origin = origin;
    }
    std::ranges::move(lines, std::back_inserter(readme.packages));
}

void read_command(std::string_view text, const Origin& origin, Readme& readme) {
    text = text.substr(0, text.find(" #"));
    const auto all = base::split_words(text.substr(std::min(text.find_first_not_of("$>!% \t"), text.size())));
    Words words(all);
    const auto take = [&](std::initializer_list<std::string_view> choices) {
        const bool is_next = !words.empty() && base::has(choices, words.front());
        words = words.subspan(is_next ? 1 : 0);
        return is_next;
    };
    while (!words.empty() && base::contains(words.front(), "=") && !base::contains(words.front(), "==")) {
        words = words.subspan(1);
    }
    take({"sudo", "uv"});
    if (take({"run"})) {
        const auto script = std::ranges::find_if(words, [](std::string_view it) { return it.ends_with(".py"); });
        if (script != words.end()) {
            base::add_once(readme.scripts, std::string(*script));
        }
    } else if (take({"python", "python3", "py"}) && !take({"-m"})) {
        if (!words.empty() && words.front().ends_with(".py")) {
            base::add_once(readme.scripts, std::string(words.front()));
        }
    } else if (take({"pip", "pip3"}) && take({"install"})) {
        read_pip_install(words, origin, readme);
    } else if (const auto pin = all.size() == 1 ? UserRequirement::parse(all.front()) : base::bad_input("");
               pin && !pin->source && pin->specifier.pinned_version()) {
        readme.pins.emplace_back(*pin).origin = origin;
    }
}

bool forbids(std::string_view line) {
    const std::string lower = base::to_lower(line);
    return std::ranges::any_of(std::array{" not ", "n't ", "never ", "avoid ", "instead of"},
                               [&](const char* it) { return base::contains(lower, it); });
}

} // namespace

Readme Readme::parse(std::string_view text, const std::string& file) {
    Readme readme;
    Origin origin{file};
    std::string continued;
    bool is_fenced = false;
    for (const std::string_view line : base::split_lines(text)) {
        ++origin.line;
        if (const std::string_view bare = base::trim(line); bare.ends_with('\\')) {
            continued += bare.substr(0, bare.size() - 1);
            continue;
        }
        const std::string whole = base::replace_all(std::exchange(continued, {}).append(line), "```", "`");
        const auto parts = base::split(whole, '`');
        const std::string_view start = base::trim(line).substr(0, 3);
        is_fenced = is_fenced != (start == "~~~" || (start == "```" && parts.size() == 2));
        // In prose, any word after `pip install` would pass for a package.
        const bool is_code = is_fenced || line.starts_with("  ") || line.starts_with('\t') || start.starts_with('$');
        const bool is_forbidden = !is_fenced && forbids(whole);
        for (std::size_t i = parts.size() == 1 && is_code ? 0 : 1; i < parts.size() && !is_forbidden; i += 2) {
            const std::string commands = base::replace_all(parts[i], "&&", "\n");
            for (const std::string_view command : base::split(commands, '\n')) {
                read_command(command, origin, readme);
            }
        }
    }
    return readme;
}

} // namespace rwheel::spec
