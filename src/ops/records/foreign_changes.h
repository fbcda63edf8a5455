#pragma once

#include "env/packages/installed.h"
#include "env/state.h"

namespace rwheel::ops {

/// What another tool did to one package after rwheel first changed the environment, as far as that still shows.
struct ForeignChange {
    spec::PackageName name;
    /// The version that rwheel had installed, and the one that is there; either may be empty.
    std::string was;
    std::string is;
    /// Empty and zero for a removal, which leaves no trace.
    std::string tool;
    std::int64_t time = 0;

    /// "uv replaced torch 2.9.1+rocm7.1 with 2.9.1".
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

/// Oldest first, and removals last.
std::vector<ForeignChange> foreign_changes(const env::Installed& installed, const env::State& state);

} // namespace rwheel::ops
