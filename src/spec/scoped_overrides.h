#pragma once

#include "spec/requirement.h"
#include "spec/version.h"

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace rwheel::spec {

/// uv's overrides and exclusions that change what one package needs. An entry for its version takes the place of one
/// for all versions.
struct ScopedOverrides {
    using Scope = std::pair<PackageName, std::optional<Version>>;

    /// Each replaces the package's own requirements on that name, or else is added to them.
    std::map<Scope, std::vector<Requirement>> replacements;
    std::map<Scope, std::set<PackageName>> exclusions;

    [[nodiscard]] bool replaces(const PackageName& name, const Version& version, const PackageName& dependency) const;
    /// What that release needs in place of what it declares; nothing if no entry is for it.
    [[nodiscard]] std::optional<std::vector<Requirement>> apply(const PackageName& name, const Version& version,
                                                                const std::vector<Requirement>& declared) const;
};

} // namespace rwheel::spec
