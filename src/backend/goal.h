#pragma once

#include "env/verify/check.h"
#include "gpu/mask.h"
#include "gpu/vendor_index.h"
#include "resolver/resolution.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::backend {

using resolver::Asker;
using resolver::Demand;
using resolver::Demands;
using resolver::Rank;

/// The modules of an installed release, by their hashes in RECORD.
struct KnownCode {
    spec::Version version;
    /// Its WHEEL file, which has its tags.
    std::string wheel_fields;
    std::set<std::string, std::less<>> hashes;
    /// The sizes of those that are Python.
    std::map<std::string, std::uint64_t> python_sizes;
    /// Whether an index must prove that it has this release before the solver looks at any other there.
    bool is_proved_first = false;
};

/// Builds of torch that are not to be taken.
struct ShunnedTorch {
    catalogue::Condition when;
    /// Follows a name and version.
    std::string reason;
};

/// What a command wants of an environment.
struct Goal : resolver::Goal {
    /// Also removes what is not asked for, as `sync` does.
    bool exact = false;
    /// Leaves out the packages that it names, and takes all that they need.
    bool only_dependencies = false;

    /// `--gpu`, unparsed because that needs the catalogue; empty if it was not given.
    std::string gpu;
    /// Whether `gpu` was saved by `shim install`, which makes it a preference and not an order.
    bool gpu_is_saved = false;
    std::optional<catalogue::Channel> channel;
    /// Nothing leaves it to what the environment remembers.
    std::optional<bool> retarget;
    /// The packages, as `NAME` or `NAME==VERSION`, whose pins on the torch set `--retarget` sets aside.
    std::vector<std::string> unpinned;
    std::vector<ShunnedTorch> shunned_torch;

    /// The one index of each package that a file ties to one.
    std::map<spec::PackageName, index::Location> own_indexes;
    /// For the packages whose source is not known, and that nobody has named now.
    std::map<spec::PackageName, std::shared_ptr<const KnownCode>> known_code;
    /// May be empty. It throws, naming a culprit, if a file of the resolution is not from where it must be.
    std::function<void(const resolver::Resolution&)> check_sources;

    /// The programs' imports, which are checked with the packages that they are of.
    std::vector<env::Use> uses;
    /// Whether a failure of the application's own is a proof against the plug-ins' lines that have led to it.
    bool application_comes_first = false;
    /// The distributions that do not import, for which other versions are to be tried.
    std::set<spec::PackageName> broken;
    /// Those that should import once the rest is done. Other versions are tried for any that has a second fault.
    std::set<spec::PackageName> broken_by_others;
    /// The edited files, from the root, of packages that are reinstalled only for the files that they lack.
    std::map<spec::PackageName, std::vector<std::string>> kept_edits;
    /// Whether the environment is to set `mask`, or none, in place of what it sets now.
    bool changes_mask = false;
    std::optional<gpu::Mask> mask;
    /// Whether it is to make the best of an environment as it is: debris goes, what a packager left out stays out, and
    /// a package that fails is no reason to leave all the rest undone.
    bool mends = false;
    /// See `env::State::project`; null leaves that as it is.
    base::Json project;

    /// False under `--no-deps`, and if only locks are given.
    [[nodiscard]] bool follows_dependencies() const {
        return !no_dependencies && (requirements.empty() || !std::ranges::all_of(requirements, &Demand::is_locked));
    }
};

} // namespace rwheel::backend
