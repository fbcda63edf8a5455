#include "spec/syntax_error.h"

#include "base/format.h"
#include "base/text.h"
#include "base/url_text.h"

#include <algorithm>

namespace rwheel::spec {

std::size_t column_at(std::string_view text, std::size_t offset) {
    const auto starts_character = [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) != 0x80U; };
    return static_cast<std::size_t>(std::ranges::count_if(text.substr(0, offset), starts_character)) + 1;
}

base::Error SyntaxError::shown_in(std::string_view text) const {
    constexpr std::size_t reach = 100;
    const std::string shown = base::replace_all(base::without_credentials(text), "\t", " ");
    const std::string before = base::without_credentials(text.substr(0, offset));
    const std::size_t fault = std::min(before.size(), shown.size());
    const std::size_t start = fault - std::min(fault, reach);
    const std::string_view excerpt = std::string_view(shown).substr(start, 2 * reach);
    return base::bad_input(fmt::format("{}\n  {}\n  {:>{}}", base::without_credentials(problem),
                                       base::printable(excerpt), "^", column_at(excerpt, fault - start)),
                           hint);
}

} // namespace rwheel::spec
