#pragma once

#include "env/environment.h"
#include "gpu/mask.h"
#include "ops/changes.h"
#include "ops/context.h"
#include "ops/solve.h"

namespace rwheel::ops {

/// One transaction: it throws with the environment as it was, or returns with all of it done.
Changes install(const Context& context, const env::Environment& environment, const Request& request,
                const ChangeOptions& options);

/// Makes an install `doctor`'s: it clears all debris, and only lines from files count as the user's wishes.
struct Cure {
    /// The distributions that do not import, for which other versions are to be tried.
    std::set<spec::PackageName> imports;
    /// Those that should import once the rest is cured. Other versions are tried for any that has a second fault.
    std::set<spec::PackageName> casualties;
    /// The edited files, from the root, of packages that are reinstalled only for the files that they lack.
    std::map<spec::PackageName, std::vector<std::string>> kept_edits;
    /// Whether the environment is to set `mask`, or none, in place of what it sets now.
    bool changes_mask = false;
    std::optional<gpu::Mask> mask;
};

struct LockedEnvironment;
Changes install(LockedEnvironment& place, const Request& request, const std::optional<Cure>& cure);

} // namespace rwheel::ops
