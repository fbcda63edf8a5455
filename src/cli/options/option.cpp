#include "cli/options/option.h"

#include "base/text/text.h"

#include <algorithm>

namespace rwheel::cli {

std::string_view Option::long_name() const {
    const std::string_view rest = names.substr(names.find("--"));
    return rest.substr(0, rest.find(' '));
}

std::string_view Option::short_name() const {
    return names.starts_with("--") ? "" : names.substr(0, 2);
}

std::vector<std::string_view> Option::spellings() const {
    std::vector<std::string_view> all = base::split_words(names);
    std::ranges::copy(base::split_words(negations), std::back_inserter(all));
    return all;
}

} // namespace rwheel::cli
