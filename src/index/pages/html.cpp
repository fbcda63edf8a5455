#include "index/pages/html.h"

#include "base/text/characters.h"
#include "base/text/text.h"

#include <algorithm>
#include <array>

namespace rwheel::index {
namespace {

bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f';
}

template <typename Predicate>
std::string_view take_while(std::string_view& text, Predicate keep) {
    const auto taken = text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, keep) - text.begin()));
    text.remove_prefix(taken.size());
    return taken;
}

/// Returns what stood before `end`, or all the rest.
std::string_view skip_past(std::string_view& text, std::string_view end) {
    const auto before = text.substr(0, text.find(end));
    text.remove_prefix(std::min(text.size(), before.size() + end.size()));
    return before;
}

std::string_view take_value(std::string_view& text) {
    take_while(text, is_space);
    if (!text.starts_with('=')) {
        return {};
    }
    text.remove_prefix(1);
    take_while(text, is_space);
    if (text.starts_with('"') || text.starts_with('\'')) {
        const auto quote = text.substr(0, 1);
        text.remove_prefix(1);
        return skip_past(text, quote);
    }
    return take_while(text, [](char c) { return !is_space(c) && c != '>'; });
}

/// `text` starts after the `<`. False if it ends before the `>`.
bool take_tag(std::string_view& text, HtmlTag& tag) {
    const auto in_name = [](char c) { return !is_space(c) && c != '>' && c != '/' && c != '='; };
    tag.name = take_while(text, in_name);
    tag.attributes.clear();
    while (true) {
        take_while(text, [](char c) { return is_space(c) || c == '/' || c == '='; });
        if (text.empty() || text.front() == '>') {
            return !text.empty();
        }
        const auto name = take_while(text, in_name);
        const auto value = take_value(text);
        if (constexpr std::size_t enough = 64; tag.attributes.size() < enough) {
            tag.attributes.emplace_back(name, value);
        }
    }
}

/// `name` is what stands between `&` and `;`.
std::optional<std::string> entity(std::string_view name) {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> named{
        {{"amp", "&"}, {"lt", "<"}, {"gt", ">"}, {"quot", "\""}, {"apos", "'"}}};
    if (name.starts_with('#')) {
        const bool hex = name.starts_with("#x") || name.starts_with("#X");
        const auto code = base::parse_unsigned(name.substr(hex ? 2 : 1), hex ? 16 : 10);
        return code ? std::optional(base::encode_code_point(static_cast<std::uint32_t>(*code))) : std::nullopt;
    }
    const auto* found = std::ranges::find(named, name, [](const auto& pair) { return pair.first; });
    return found != named.end() ? std::optional<std::string>(found->second) : std::nullopt;
}

std::string decode_entities(std::string_view text) {
    constexpr std::size_t longest_name = 9;
    std::string decoded;
    for (auto start = text.find('&'); start != std::string_view::npos; start = text.find('&')) {
        decoded += text.substr(0, start);
        text.remove_prefix(start + 1);
        const auto end = text.substr(0, longest_name).find(';');
        const auto character = end != std::string_view::npos ? entity(text.substr(0, end)) : std::nullopt;
        decoded += character.value_or("&");
        text.remove_prefix(character ? end + 1 : 0);
    }
    return decoded.append(text);
}

} // namespace

bool HtmlTag::is(std::string_view lower_case_name) const {
    return base::equals_ignoring_case(name, lower_case_name);
}

std::optional<std::string> HtmlTag::attribute(std::string_view lower_case_name) const {
    for (const auto& [key, value] : attributes) {
        if (base::equals_ignoring_case(key, lower_case_name)) {
            return decode_entities(value);
        }
    }
    return std::nullopt;
}

void for_each_tag(std::string_view html, const std::function<void(const HtmlTag&)>& visit) {
    HtmlTag tag;
    for (skip_past(html, "<"); !html.empty(); skip_past(html, "<")) {
        if (html.starts_with("!--")) {
            skip_past(html, "-->");
        } else if (base::is_letter(html.front()) && take_tag(html, tag)) {
            const bool is_code = tag.is("script") || tag.is("style");
            tag.text = is_code ? "" : html.substr(1, html.find('<') - 1);
            visit(tag);
            if (is_code) {
                skip_past(html, "</" + std::string(tag.name));
            }
        }
    }
}

} // namespace rwheel::index
