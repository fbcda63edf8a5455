#pragma once

#include "env/state.h"
#include "ops/request.h"
#include "ops/workspace/workspace.h"
#include "spec/uv_lock.h"

#include <string>
#include <vector>

// uv locks a project without looking at its environment, or at what rwheel knows.
namespace rwheel::ops {

using LockedPackages = std::vector<const spec::UvLock::Package*>;

/// Which of them would replace an installed package from a private source by what may be a stranger's; else empty.
std::string stranger_among(const Context& context, const LockedPackages& packages, const Workspace& workspace,
                           const env::Environment& environment, const Options& options);
/// Which two of them are known not to work together; else empty.
std::string known_fault_among(const LockedPackages& packages, const std::vector<resolver::Bound>& bounds);
/// Which of them has given way here for lack of kernels; else empty.
std::string lack_of_kernels_among(const LockedPackages& packages, const env::State& state);

/// What an environment has that a sync by uv would lose.
struct OwnChoices {
    /// A package from a source that the project does not name.
    bool has_private_package = false;
    /// A torch that is retargeted or chosen for the card, a hold, or a repair.
    bool has_own_version = false;
    /// The card's torch in a project with no lock, for which uv would lock PyPI's.
    bool has_unlocked_torch = false;

    /// `indexes` are those that uv is given besides the project's.
    static OwnChoices of(const Context& context, const Workspace& workspace, std::vector<std::string> indexes);
    [[nodiscard]] bool any() const { return has_private_package || has_own_version; }
};

} // namespace rwheel::ops
