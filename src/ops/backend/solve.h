#pragma once

#include "env/packages/installed.h"
#include "env/state.h"
#include "ops/context.h"
#include "ops/request.h"
#include "resolver/resolve.h"

#include <map>
#include <set>
#include <vector>

namespace rwheel::ops {

/// What a request is solved against, besides the indexes.
struct EnvironmentState {
    const spec::Target& target;
    const env::Installed& installed;
    const env::State& state;
    /// What verification has learnt.
    std::vector<resolver::Exclusion> exclusions;
    std::vector<resolver::Demand> constraints;
    /// Versions to try first, such as those of an earlier lock.
    std::map<spec::PackageName, spec::Version> preferences;
};

/// A name that another distribution satisfies, and that is installed as metadata alone.
struct Placeholder {
    spec::PackageName name;
    spec::Version version;
    spec::PackageName variant;
};

/// A vendor's index that ranks above the one chosen.
struct PassedBackend {
    std::string name;
    /// The resolver's proof, which has several lines.
    std::string reason;
};

struct Solution {
    /// It has no markers. A package with an artifact is to be installed, even over the same version.
    resolver::Resolution resolution;
    /// The next value of `State::backend`.
    base::Json backend;
    /// What the resulting torch computes with.
    gpu::Runtime runtime = gpu::Runtime::Cpu;
    /// The targets that it is meant for, if they are known.
    std::vector<std::string> architectures;
    bool backend_changed = false;
    /// Best first.
    std::vector<PassedBackend> passed_backends;
    /// All that the request needs, whether or not they are installed already.
    std::vector<Placeholder> placeholders;
    /// What only the previous torch needed, and what has lost its slot.
    std::set<spec::PackageName> remove;
    /// Wheels in the cache that take the place of these packages' source archives, which need no build.
    std::map<spec::PackageName, base::Path> repacked;
};

/// Chooses the backend and resolves the request on it, reporting each choice that the user should know of.
/// A request that the installed packages already meet asks neither an index nor a driver.
Solution solve(const Context& context, const Request& request, const EnvironmentState& surroundings,
               resolver::SourceReader& sources);

/// The same, shown and timed as a step of its own.
Solution solve_as_step(const Context& context, const Request& request, const EnvironmentState& surroundings,
                       resolver::SourceReader& sources);

} // namespace rwheel::ops
