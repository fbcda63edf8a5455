#include "ops/doctor/anonymiser.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/characters.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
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

} // namespace

Anonymiser::Anonymiser(const gpu::Catalogue& catalogue, const base::Path& environment) : catalogue_(catalogue) {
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
               std::ranges::count(catalogue_.vendors, url, &gpu::Vendor::driver_page) > 0;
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

} // namespace rwheel::ops
