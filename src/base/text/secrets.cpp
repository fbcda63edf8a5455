#include "base/text/secrets.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

namespace rwheel::base {
namespace {

constexpr std::string_view url_terminators = " \t\r\n\"'`<>";
/// A shorter value, such as `cu126`, would be found in URLs by chance.
constexpr std::size_t shortest_token = 8;
/// `raw=true` and `ref=main` sign nothing.
constexpr std::size_t longest_plain_value = 5;

/// What variables gave to URLs, and how it was written. A key is the start of a URL, or a token anywhere in one.
struct Expansions {
    std::mutex mutex;
    /// Of two keys that start alike, the longer comes first.
    std::map<std::string, std::string, std::greater<>> written;

    static Expansions& all() {
        static Expansions expansions;
        return expansions;
    }

    void add(std::string expanded, const std::string& as_written) {
        const std::scoped_lock guard(mutex);
        written.try_emplace(std::move(expanded), as_written);
    }
};

std::string filled_in(std::string_view text, const VariableLookup& lookup) {
    std::string result;
    std::size_t done = 0;
    for (const VariableUse& use : find_variables(text, lookup)) {
        result.append(text.substr(done, use.offset - done)).append(use.value);
        done = use.offset + use.length;
    }
    return result.append(text.substr(done));
}

/// The remote URL in a word such as `name@git+https://...` or `--index-url=${INDEX}`, as written; else nothing.
std::string url_in(std::string_view word, const VariableLookup& lookup) {
    std::size_t start = std::min(word.find("://"), word.find("${"));
    for (const bool is_scheme = word[start] == ':'; is_scheme && start > 0 && is_letter(word[start - 1]);) {
        --start;
    }
    const std::string expanded = filled_in(word.substr(start), lookup);
    const bool is_remote = looks_like_url(expanded) && !file_url_path(expanded);
    return is_remote ? without_credentials(word.substr(start)) : "";
}

void remember_expansions(const std::string& url, const VariableLookup& lookup) {
    for (const VariableUse& use : find_variables(url, lookup)) {
        const std::string start = url.substr(0, use.offset + use.length);
        const std::string expanded = without_credentials(filled_in(start, lookup));
        // One that holds only credentials, or nothing, has left no trace.
        if (!contains(expanded, "://") ||
            expanded == without_credentials(filled_in(url.substr(0, use.offset), lookup))) {
            continue;
        }
        Expansions::all().add(expanded, start);
        if (!contains(use.value, "://") && use.value.size() >= shortest_token) {
            Expansions::all().add(use.value, url.substr(use.offset, use.length));
            Expansions::all().add(percent_encode(use.value), url.substr(use.offset, use.length));
        }
        // An index keeps its files beside `simple`, behind the same token.
        const std::size_t last = expanded.rfind("/simple");
        if ((expanded.ends_with("/simple") || expanded.ends_with("/simple/")) && contains(use.value, "/simple") &&
            last > url_server(expanded).size()) {
            Expansions::all().add(expanded.substr(0, last + 1), start + (expanded.ends_with('/') ? "../" : "/../"));
        }
    }
}

std::string without_values(std::string_view query) {
    std::vector<std::string> parameters;
    for (const std::string_view parameter : split(query, '&')) {
        const std::string_view value = parameter.substr(parameter.find('=') + 1);
        const bool is_variable = value.starts_with("${") && value.find('}') == value.size() - 1;
        parameters.emplace_back(parameter);
        if (!is_variable && value.size() > longest_plain_value) {
            parameters.back().replace(parameter.size() - value.size(), value.size(), "***");
        }
    }
    return join(parameters, "&");
}

bool is_place(std::string_view value) {
    return value.starts_with('/') || value.starts_with("\\\\") ||
           value.substr(std::min<std::size_t>(1, value.size())).starts_with(":\\");
}

/// They name GPUs and environments, and a module may be named alike.
bool is_label(const std::string& lower_name) {
    return lower_name.ends_with("_devices") || lower_name.starts_with("conda_") ||
           lower_name.starts_with("virtual_env");
}

} // namespace

std::vector<VariableUse> find_variables(std::string_view text, const VariableLookup& lookup) {
    std::vector<VariableUse> uses;
    for (auto open = text.find("${"); lookup && open != std::string_view::npos; open = text.find("${", open + 1)) {
        const std::size_t close = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", open + 2);
        if (close == std::string_view::npos || text[close] != '}') {
            continue;
        }
        if (auto value = lookup(std::string(text.substr(open + 2, close - open - 2)))) {
            uses.push_back({open, close + 1 - open, std::move(*value)});
        }
    }
    return uses;
}

void remember_variables(std::string_view text, const VariableLookup& lookup) {
    for (const std::string_view word : split_words(text)) {
        if (contains(word, "${")) {
            remember_expansions(url_in(word, lookup), lookup);
        }
    }
}

std::string expand_variables(std::string_view text, const VariableLookup& lookup) {
    remember_variables(text, lookup);
    return filled_in(text, lookup);
}

std::string revealed(std::string_view url) {
    return expand_variables(url, [&](const std::string& name) {
        auto value = variable(name);
        if (!value) {
            throw bad_input(fmt::format("`{}` needs the variable {}, which is not set", url, name),
                            fmt::format("set {} to the value that it had in the requirements file", name));
        }
        return value;
    });
}

std::string concealed(std::string_view text) {
    std::string plain = without_credentials(text);
    Expansions& expansions = Expansions::all();
    const std::scoped_lock guard(expansions.mutex);
    if (expansions.written.empty()) {
        return plain;
    }
    std::string result;
    bool in_url = false;
    for (std::string_view rest = plain; !rest.empty();) {
        const auto match = std::ranges::find_if(expansions.written, [&](const auto& entry) {
            return rest.starts_with(entry.first) && (in_url || contains(entry.first, "://"));
        });
        const bool matches = match != expansions.written.end();
        in_url = matches || rest.starts_with("://") || (in_url && !contains(url_terminators, rest.substr(0, 1)));
        result += matches ? match->second : rest.substr(0, 1);
        rest.remove_prefix(matches ? match->first.size() : 1);
    }
    return result;
}

std::string redacted(std::string_view text) {
    const std::string whole = concealed(text);
    std::string result;
    std::string_view rest = whole;
    for (auto mark = rest.find('?'); mark != std::string_view::npos; mark = rest.find('?')) {
        const std::string_view before = rest.substr(0, mark);
        const std::string_view word = before.substr(before.find_last_of(url_terminators) + 1);
        result += rest.substr(0, mark + 1);
        rest.remove_prefix(mark + 1);
        if (contains(word, "://") || contains(word, "${")) {
            std::string_view query = rest.substr(0, rest.find_first_of(url_terminators));
            // The sentence around it goes on with these.
            query = query.substr(0, std::min(query.find('#'), query.find_last_not_of(":,;.)") + 1));
            result += without_values(query);
            rest.remove_prefix(query.size());
        }
    }
    return result.append(rest);
}

bool looks_like_token(std::string_view word) {
    constexpr std::ptrdiff_t shortest_run = 20;
    for (auto start = word.begin(); start != word.end();) {
        const auto end = std::find_if_not(start, word.end(), is_alphanumeric);
        if (end - start >= shortest_run && std::count_if(start, end, is_digit) > 1 &&
            std::any_of(start, end, is_letter)) {
            return true;
        }
        start = std::find_if(end, word.end(), is_alphanumeric);
    }
    return false;
}

bool is_credential(std::string_view name, std::string_view value) {
    constexpr std::array endings{"token",      "tokens",  "secret", "secrets", "password",   "passwd",
                                 "passphrase", "askpass", "key",    "keys",    "credential", "credentials",
                                 "cookie",     "cookies", "netrc",  "webhook"};
    constexpr std::array words{"pass",   "pw",  "pwd", "pat",   "auth",    "authorization",
                               "bearer", "jwt", "dsn", "creds", "private", "sas"};
    const std::string lower_name = to_lower(name);
    const auto is_telling = [&](std::string_view part) {
        return has(words, part) || std::ranges::any_of(endings, [&](const char* it) { return part.ends_with(it); });
    };
    if (lower_name != "pwd" && std::ranges::any_of(split(lower_name, '_'), is_telling)) {
        return true;
    }
    // An index's token may look like any folder of its URL.
    if (contains(value, "://")) {
        return contains(lower_name, "index") || contains(lower_name, "links") || redacted(value) != value ||
               looks_like_token(value);
    }
    // A folder may be named by a hash, as Nix's are.
    const bool has_place =
        std::ranges::any_of(split_words(value),
                            [](std::string_view it) { return is_place(it) || it.starts_with('-'); }) ||
        lower_name.ends_with("path");
    return !has_place && !is_label(lower_name) && looks_like_token(value);
}

std::string without_variables(std::string_view text) {
    constexpr std::size_t shortest_secret = 4;
    constexpr std::size_t longest_word = 12;
    std::vector<std::pair<std::string, std::string>> values;
    for (const std::string& name : variable_names()) {
        const std::string whole = variable(name).value_or("");
        const std::string_view value = trim(whole);
        // A plain word, such as `training`, is a setting, and would be found by chance.
        const bool is_word =
            value.size() <= longest_word && std::ranges::all_of(value, is_letter) && to_lower(value) == value;
        const bool may_be_secret = is_credential(name, value)
                                       ? value.size() >= shortest_secret
                                       : value.size() >= shortest_token && !is_word && !is_label(to_lower(name));
        // Python's `repr` escapes these.
        const std::string escaped = replace_all(value, "\\", "\\\\");
        for (const std::string& form : {std::string(value), escaped, replace_all(escaped, "'", "\\'")}) {
            if (may_be_secret && !is_place(value) && contains(text, form)) {
                values.emplace_back(form, fmt::format("${{{}}}", name));
            }
        }
    }
    // One value may be a part of another.
    std::ranges::stable_sort(values, std::greater(), [](const auto& it) { return it.first.size(); });
    std::string result(text);
    for (const auto& [value, name] : values) {
        result = replace_all(result, value, name);
    }
    return redacted(result);
}

} // namespace rwheel::base
