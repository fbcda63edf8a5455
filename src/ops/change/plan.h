#pragma once

#include "env/verify/check_plan.h"
#include "ops/changes.h"
#include "ops/request.h"

#include <vector>

namespace rwheel::ops {

/// What must come and go for an environment to match a solution. It points into the values that it was made from.
struct Plan {
    std::vector<const resolver::ResolvedPackage*> packages;
    std::vector<Placeholder> placeholders;
    std::vector<const env::Distribution*> removed;
    std::vector<const env::Debris*> debris;

    /// With `exact`, all that the solution does not name goes too.
    static Plan to_reach(const Solution& solution, const env::Installed& installed, bool exact);
    /// Takes the placeholders that they satisfy along.
    static Plan to_remove(const env::Names& names, const env::Installed& installed);

    [[nodiscard]] bool empty() const noexcept;
    [[nodiscard]] Changes changes() const;
    /// The `.dist-info` folders and debris that go.
    [[nodiscard]] std::vector<base::Path> removed_folders() const;
};

} // namespace rwheel::ops
