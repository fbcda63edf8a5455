#pragma once

#include "env/verify/check_plan.h"
#include "env/verify/verdict.h"

#include <functional>

namespace rwheel::env {

/// Called only when something has failed, as it may ask drivers.
using MachineSource = std::function<const gpu::Machine&()>;

/// Checks, and what came of each. Those on the GPU come last.
struct CheckRun {
    std::vector<Check> checks;
    std::vector<CheckResult> results;

    /// Null if there is none of that kind.
    [[nodiscard]] const CheckResult* result_of(Check::Kind kind) const;
    [[nodiscard]] bool has_passed(Check::Kind kind) const;
};

/// Finds out why a GPU fails its checks, and which mask cures that.
class GpuExaminer {
public:
    GpuExaminer(const Environment& environment, const catalogue::Catalogue& catalogue, const CheckSettings& settings,
                const MachineSource& machine, GpuTarget gpu)
        : environment_(environment), catalogue_(catalogue), settings_(settings), machine_(machine),
          gpu_(std::move(gpu)) {}

    /// Whether programs got the card, and it did nothing for which a build is refused.
    [[nodiscard]] bool works(const CheckRun& run) const;

    /// Runs the checks that did not pass again under `mask`, or under none, in place of the environment's own.
    [[nodiscard]] CheckRun again(CheckRun run, const std::optional<gpu::Mask>& mask) const;

    /// `run` was made under no mask. If the GPU works there or under some mask, `verdict` learns which. `run` gets
    /// the results that tell most.
    void find_mask(CheckRun& run, Verdict& verdict) const;

    /// Gives a finding the machine's fault as its cause, where there is one.
    void explain(Finding& finding, const CheckResult& result) const;

    /// Notes in the verdict's records whether all checks on the GPU, and all real calls, have found nothing amiss.
    void record(Verdict& verdict) const;
    /// Gives `verdict` that outcome, if it is of this machine and these variables.
    bool recall(Verdict& verdict) const;

private:
    [[nodiscard]] std::string conditions() const;

    const Environment& environment_;
    const catalogue::Catalogue& catalogue_;
    const CheckSettings& settings_;
    const MachineSource& machine_;
    GpuTarget gpu_;
};

/// `settings`, for checks under `mask` in place of the environment's own.
CheckSettings with_mask(CheckSettings settings, const std::optional<gpu::Mask>& mask);

} // namespace rwheel::env
