#include "spec/syntax_error.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

#include <algorithm>
#include <array>

namespace rwheel::spec {
namespace {

/// The first character that shows as nothing, or passes for ASCII: odd spaces, curly quotes, dashes, full-width forms.
std::optional<unsigned> first_look_alike(std::string_view text) {
    constexpr std::array<std::pair<unsigned, unsigned>, 6> ranges{
        {{0xA0, 0xA0}, {0xAD, 0xAD}, {0x2000, 0x206F}, {0x3000, 0x3002}, {0xFEFF, 0xFEFF}, {0xFF01, 0xFF5E}}};
    std::optional<unsigned> first;
    for (const auto& [low, high] : ranges) {
        for (unsigned code = low; code <= high; ++code) {
            if (const std::size_t at = text.find(base::encode_code_point(code)); at != std::string_view::npos) {
                first = code;
                text = text.substr(0, at);
            }
        }
    }
    return first;
}

/// Advice on the slips that the place of the fault does not explain; empty for any other.
std::string advice_on_slip(std::string_view line, std::string_view from_fault) {
    if (line.find('\0') != std::string_view::npos) {
        return "this line is UTF-16 without its mark, as `>>` in Windows PowerShell appends it: retype it, and save "
               "the file as UTF-8";
    }
    const auto is_ascii = [](unsigned char c) { return c < 0x80; };
    if (const auto code = std::ranges::all_of(from_fault, is_ascii) ? std::nullopt : first_look_alike(from_fault)) {
        return fmt::format("the character U+{:04X} is not the ASCII that it seems, or does not show: retype the line",
                           *code);
    }
    if (line.starts_with('<')) {
        return "this looks like a web page: get the raw file instead";
    }
    if (line.starts_with("pip install ")) {
        return "leave out `pip install`, and give each requirement a line of its own";
    }
    return from_fault.starts_with('=') && !from_fault.starts_with("==") ? "equality is written `==`" : "";
}

} // namespace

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
    const std::string advice = advice_on_slip(text, text.substr(std::min(offset, text.size()), reach));
    const auto make = is_unsupported ? base::unsupported : base::bad_input;
    return make(fmt::format("{}\n  {}\n  {:>{}}", base::without_credentials(problem), base::printable(excerpt), "^",
                            column_at(excerpt, fault - start)),
                advice.empty() ? hint : advice);
}

} // namespace rwheel::spec
