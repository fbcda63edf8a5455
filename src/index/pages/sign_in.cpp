#include "index/pages/sign_in.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "index/pages/html.h"

#include <algorithm>

namespace rwheel::index {
namespace {

/// A page with this many links has content of its own, though its header may offer to sign in.
constexpr std::size_t many_links = 20;

struct PageTraits {
    /// What a browser would show, in lower case.
    std::string text;
    std::size_t links = 0;
    bool has_index_metadata = false;
    bool asks_for_password = false;
    /// It has a form, or leads on by itself.
    bool is_interactive = false;
};

PageTraits traits_of(std::string_view html) {
    PageTraits page;
    std::string text(html.substr(0, html.find('<')));
    for_each_tag(html, [&](const HtmlTag& tag) {
        const auto has = [&](std::string_view name) { return base::to_lower(tag.attribute(name).value_or("")); };
        page.links += tag.is("a") ? 1 : 0;
        page.has_index_metadata |= tag.is("meta") && has("name").starts_with("pypi:");
        page.asks_for_password |= tag.is("input") && has("type") == "password";
        page.is_interactive |= tag.is("form") || tag.is("script") || tag.is("iframe") || has("http-equiv") == "refresh";
        text.append(" ").append(tag.text);
    });
    page.text = base::to_lower(base::join(base::split_words(text), " "));
    return page;
}

bool says_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return base::contains(text, phrase); });
}

} // namespace

bool is_sign_in_page(std::string_view html, std::string_view name, PageKind kind) {
    const PageTraits page = traits_of(html);
    if (page.asks_for_password) {
        return true;
    }
    // The headings of package indexes, and of web servers' own listings.
    if (page.has_index_metadata ||
        says_any(page.text, {"links for", "index of", "directory listing", "simple index"})) {
        return false;
    }
    const std::string rest = name.empty() ? page.text : base::replace_all(page.text, name, "");
    const bool is_gate = page.is_interactive || says_any(rest, {"sign in", "sign-in", "log in", "login"});
    if (kind == PageKind::Links) {
        return is_gate && page.links < many_links;
    }
    // Portals speak every language, so any text counts that does not name the project.
    return is_gate || (!page.text.empty() && rest == page.text);
}

base::Error sign_in_error(std::string_view url, std::string_view expected) {
    return base::network_error(
        fmt::format("cannot fetch {}: the answer is not {}, but a web page such as a sign-in", url, expected),
        "open that URL in a browser: the network or a proxy may want you to sign in, or the index needs credentials");
}

} // namespace rwheel::index
