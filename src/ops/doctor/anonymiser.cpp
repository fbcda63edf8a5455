#include "ops/doctor/anonymiser.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/characters.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "gpu/vendor_index.h"

#include <algorithm>
#include <array>

namespace rwheel::ops {
namespace {

/// Only where it is not a part of a longer word.
std::string replace_word(std::string text, const std::string& word, const std::string& replacement) {
    const auto is_edge = [&](std::size_t at) { return at >= text.size() || !base::is_alphanumeric(text[at]); };
    for (std::size_t at = 0; (at = base::to_lower(text).find(word, at)) != std::string::npos; ++at) {
        if (is_edge(at - 1) && is_edge(at + word.size())) {
            text.replace(at, word.size(), replacement);
            at += replacement.size() - 1;
        }
    }
    return text;
}

constexpr std::string_view path_enders = "\n'\"`()[]<>,;";

bool is_separator(char c) {
    return c == '/' || c == '\\';
}

bool is_word_character(char c) {
    return base::is_alphanumeric(c) || base::contains("_-.+%@", {&c, 1}) || static_cast<unsigned char>(c) >= 0x80;
}

/// Of the path that `text` starts with; 0 if there is none. `before` is the character before it.
std::size_t path_length(std::string_view text, char before) {
    const bool has_drive = text.size() > 2 && base::is_letter(text[0]) && text[1] == ':' && is_separator(text[2]);
    const std::string_view word = text.substr(0, text.find_first_of(" \t\n"));
    const std::size_t first = std::min(word.find_first_of("/\\"), word.find_first_of(path_enders));
    const bool is_rooted = word.size() > 1 && first < word.size() && is_separator(word[first]) &&
                           word.substr(0, first).find_first_not_of("~.") == std::string_view::npos;
    if (!has_drive && !is_rooted) {
        return 0;
    }
    const std::size_t kind = std::string_view("'\"`(").find(before);
    if (const std::size_t close = kind == std::string_view::npos ? kind : text.find("'\"`)"[kind]);
        close < text.find('\n')) {
        return close;
    }
    // A name with a space in it goes on with a capital, or leads to a further folder.
    const std::string_view clause = text.substr(0, std::min(text.find(": "), text.find_first_of("\n\"`<>,;")));
    std::size_t length = std::min(clause.find(' ', clause.find_last_of("/\\")), clause.size());
    while (length + 1 < clause.size() && (clause[length + 1] < 'a' || clause[length + 1] > 'z')) {
        length = std::min(clause.find(' ', length + 1), clause.size());
    }
    return length;
}

bool is_public_path(std::string_view path) {
    return !base::contains(path, " ") &&
           (path.starts_with("/sys/") || path.starts_with("/proc/") || path.starts_with("/dev/kfd") ||
            path.starts_with("/dev/dri") || path.starts_with("/dev/dxg") || path.starts_with("/dev/nvidia"));
}

bool is_number(std::string_view text) {
    return base::parse_unsigned(text).has_value();
}

std::size_t ipv6_length(std::string_view text) {
    const std::string_view run = text.substr(0, text.find_first_not_of("0123456789abcdefABCDEF:"));
    const bool is_whole = run.size() == text.size() || !base::is_alphanumeric(text[run.size()]);
    return is_whole && run.size() > 4 && (base::contains(run, "::") || std::ranges::count(run, ':') > 4) ? run.size()
                                                                                                         : 0;
}

/// What stands for `word`, given the text around it.
std::string_view blank_for(std::string_view word, std::string_view before, std::string_view after,
                           const std::set<std::string>& names) {
    constexpr std::array file_types{"py",   "pyc",  "pyd", "pth",  "dll",  "exe", "so",  "txt", "json",
                                    "toml", "lock", "cfg", "conf", "yaml", "whl", "cpp", "h"};
    const auto follows = [&](std::initializer_list<std::string_view> leads) {
        return std::ranges::any_of(leads, [&](std::string_view it) { return before.ends_with(it); });
    };
    const std::vector<std::string_view> labels = base::split(word, '.');
    if (word.find('@', 1) < word.size() - 1) {
        return "<address>";
    }
    if (base::looks_like_token(word) && !word.starts_with("_Z")) {
        return "<token>";
    }
    if (labels.size() == 4 &&
        std::ranges::all_of(labels, [](std::string_view it) { return base::parse_unsigned(it).value_or(256) < 256; })) {
        return names.contains(std::string(word)) || follows({"==", ">=", "<=", "<", ">"}) ? word : "<address>";
    }
    const bool is_file = labels.size() > 1 && (base::has(file_types, labels.back()) || base::contains(word, ".so."));
    const bool is_version = is_number(labels.front()) || is_number(labels.back());
    const bool has_port = after.size() > 2 && after[0] == ':' && is_number(after.substr(1, 2));
    if (!is_file && !is_version && (has_port || follows({"host=", "host='", "host '", "host \"", "host name \""}))) {
        return "<host>";
    }
    const bool is_module = names.contains(std::string(labels.front())) ||
                           follows({"module named '", "module '", "' from '", "imports `", "provides `"});
    return labels.size() == 1 || labels.front().empty() || is_file || is_version || is_module ? word : "<host>";
}

} // namespace

Anonymiser::Anonymiser(const catalogue::Catalogue& catalogue, const base::Path& environment)
    : catalogue_(catalogue), environment_(environment.has_relative_path() ? base::to_text(environment) : "") {
    const auto add = [&](const std::string& word, const char* replacement) {
        for (const std::string& form :
             {word, base::replace_all(word, "\\", "/"), base::replace_all(word, "\\", "\\\\")}) {
            if (word.size() > 1) {
                base::add_once(words_, {base::to_lower(form), replacement});
            }
        }
    };
    for (const auto& [folder, name] : {std::pair(environment, "<environment>"), std::pair(base::home_directory(), "~"),
                                       std::pair(base::current_directory(), "<folder>")}) {
        if (folder.has_relative_path()) {
            add(base::to_text(folder), name);
        }
    }
    for (const char* variable : {"USER", "LOGNAME", "USERNAME", "SUDO_USER"}) {
        add(base::variable(variable).value_or(""), "<user>");
    }
    add(base::user_name(), "<user>");
    const std::string host = base::host_name();
    for (const std::string& name :
         {host, host.substr(0, host.find('.')), base::variable("COMPUTERNAME").value_or("")}) {
        add(name, "<host>");
    }
    std::ranges::stable_sort(words_, std::greater(), [](const auto& it) { return it.first.size(); });
}

std::string Anonymiser::without_private_urls(std::string_view text) const {
    constexpr std::array public_places{"https://pypi.org/", "https://files.pythonhosted.org/", "https://aka.ms/",
                                       "https://github.com/ROCm/"};
    const auto is_public = [&](std::string_view url) {
        return gpu::is_on_vendor_host(catalogue_, url) ||
               std::ranges::any_of(public_places, [&](const char* it) { return url.starts_with(it); }) ||
               std::ranges::count(catalogue_.vendors, url, &catalogue::Vendor::driver_page) > 0;
    };
    std::string result;
    for (std::size_t mark = 0; (mark = text.find("://")) != std::string_view::npos;) {
        const std::size_t start = text.find_last_not_of("abcdefghijklmnopqrstuvwxyz+", mark - 1) + 1;
        const std::size_t end = std::min(text.find_first_of(" \t\n'\"`", mark), text.size());
        const std::string_view url = text.substr(std::min(start, mark), end - std::min(start, mark));
        result.append(text.substr(0, std::min(start, mark))).append(is_public(url) ? url : "<url>");
        text.remove_prefix(end);
    }
    return result.append(text);
}

std::string Anonymiser::operator()(std::string_view text) const {
    std::string result = without_private_urls(base::redacted(text));
    for (const auto& [word, replacement] : words_) {
        result = replace_word(std::move(result), word, replacement);
    }
    return result;
}

std::string Anonymiser::strictly(std::string_view text, const std::set<std::string>& names) const {
    constexpr std::string_view inside = "<environment>";
    const std::string whole = without_private_urls(base::without_variables(
        environment_.empty() ? std::string(text) : base::replace_all(text, environment_, inside)));
    std::string result;
    for (std::string_view rest = whole; !rest.empty();) {
        const auto take = [&](std::size_t length) {
            const std::string_view taken = rest.substr(0, length);
            rest.remove_prefix(taken.size());
            return taken;
        };
        if (rest.starts_with("https://") || rest.starts_with(inside)) {
            result += take(rest.find_first_of(" \t\n'\"`"));
        } else if (const std::size_t length = path_length(rest, result.empty() ? ' ' : result.back())) {
            const std::string_view path = take(length);
            result += is_public_path(path) ? path : "<path>";
        } else if (const std::size_t size = ipv6_length(rest)) {
            take(size);
            result += "<address>";
        } else if (is_word_character(rest.front()) && rest.front() != '.') {
            const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
            const std::string_view word = take(run.find_last_not_of('.') + 1);
            result += blank_for(word, result, rest, names);
        } else {
            result += take(1);
        }
    }
    return (*this)(result);
}

} // namespace rwheel::ops
