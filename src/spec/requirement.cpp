#include "spec/requirement.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/grammar.h"

#include <algorithm>

namespace rwheel::spec {

base::Result<Requirement> Requirement::parse(std::string_view text) {
    try {
        return parse_requirement(text);
    } catch (const SyntaxError& error) {
        return error.shown_in(text);
    }
}

base::Result<Requirement> Requirement::parse_leniently(std::string_view text) {
    auto strict = parse(text);
    const std::size_t start = text.find_first_of("(<>=!~;@");
    if (strict || start == std::string_view::npos) {
        return strict;
    }
    const std::size_t end = std::min(text.find(';', start), text.size());
    const auto specifier = SpecifierSet::parse_leniently(
        base::replace_all(base::replace_all(text.substr(start, end - start), "(", ""), ")", ""));
    if (!specifier) {
        return strict;
    }
    auto repaired = parse(fmt::format("{}{}{}", text.substr(0, start), *specifier, text.substr(end)));
    return repaired ? repaired : strict;
}

std::string Requirement::to_string() const {
    std::string text = name.to_string();
    if (!extras.empty()) {
        text += fmt::format("[{}]", base::join(extras, ","));
    }
    text += url.empty() ? specifier.to_string() : " @ " + url;
    if (!marker.empty()) {
        text += " ; " + marker.to_string();
    }
    return text;
}

} // namespace rwheel::spec
