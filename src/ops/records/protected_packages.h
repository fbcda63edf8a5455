#pragma once

#include "env/environment.h"
#include "ops/context.h"

#include <map>
#include <optional>
#include <set>

namespace rwheel::ops {

/// What the real pip or uv must leave alone when it changes an environment in a shim's place: the held packages,
/// the installed torch with its set, and those from private sources that the command does not name.
struct ProtectedPackages {
    /// As requirements.
    std::map<spec::PackageName, std::string> pins;
    std::set<spec::PackageName> held;

    static ProtectedPackages of(const Context& context, const env::Environment& environment,
                                const std::vector<std::string>& named);
    /// Writes them as a constraints file, which stays in the state folder. Nothing if there are none.
    [[nodiscard]] std::optional<base::Path> save(const env::Environment& environment) const;
};

} // namespace rwheel::ops
