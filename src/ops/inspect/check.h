#pragma once

#include "base/text/json.h"
#include "env/packages/installed.h"

namespace rwheel::ops {

/// What metadata alone says is wrong with an environment.
struct CheckReport {
    std::size_t checked = 0;
    std::vector<std::string> problems;

    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

CheckReport check(const env::Installed& installed, const spec::Target& target, bool in_pips_words = false);

} // namespace rwheel::ops
