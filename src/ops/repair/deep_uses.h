#pragma once

#include "ops/repair/trial_runner.h"

// A check imports only the top of a package. Before a repair moves one, it also tries what the deeper modules of its
// other users import from it, and what the application beside the environment does.
namespace rwheel::ops {

struct LostUse {
    /// Of the package that has moved, with the use.
    env::Finding finding;
    /// The version of that package with which it works.
    spec::Version worked_with;
};

/// One that fails at `result`, though it worked before the change; or, for a package that the user has just named,
/// in the request's own solution. `first` is the verdict on that. It may leave another result in place, or none.
std::optional<LostUse> find_lost_use(const Installation& installation, TrialRunner& runner, const TrialResult& result,
                                     const env::Verdict& first);
/// The same for one trial: a use of one of `moved` that fails there, and works in the environment as it was.
std::optional<env::Finding> find_lost_use(const Installation& installation, Trial& trial, const env::Names& moved);

} // namespace rwheel::ops
