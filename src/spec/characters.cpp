#include "spec/characters.h"

#include <array>

namespace rwheel::spec {

std::string_view trim_unicode(std::string_view text) {
    static constexpr std::array<std::string_view, 25> spaces{
        " ",      "\t",     "\n",     "\r",     "\f",     "\v",     "\u0085", "\u00a0", "\u1680",
        "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
        "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"};
    const auto is_visible = [](unsigned char c) { return c > ' ' && c < 0x7f; };
    std::size_t before = 0;
    while (!text.empty() && text.size() != before && !(is_visible(text.front()) && is_visible(text.back()))) {
        before = text.size();
        for (const std::string_view space : spaces) {
            text.remove_prefix(text.starts_with(space) ? space.size() : 0);
            text.remove_suffix(text.ends_with(space) ? space.size() : 0);
        }
    }
    return text;
}

} // namespace rwheel::spec
