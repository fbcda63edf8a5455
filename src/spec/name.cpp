#include "spec/name.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>

namespace rwheel::spec {

base::Result<PackageName> PackageName::parse(std::string_view text) {
    const bool valid = !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
                       std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || is_separator(c); });
    if (!valid) {
        return base::bad_input(fmt::format("`{}` is not a valid name", text),
                               "a name has ASCII letters and digits, with `-`, `_` or `.` between them");
    }
    return PackageName(normalize_name(text));
}

std::string PackageName::escaped() const {
    return base::replace_all(normalized_, "-", "_");
}

std::string normalize_name(std::string_view text) {
    std::string normalized;
    for (const char c : text) {
        if (!is_separator(c)) {
            normalized += base::lower(c);
        } else if (!normalized.ends_with('-')) {
            normalized += '-';
        }
    }
    return normalized;
}

} // namespace rwheel::spec
