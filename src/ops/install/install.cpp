#include "ops/install/install.h"

#include "base/text/format.h"
#include "ops/install/no_op_cache.h"
#include "ops/install/shadowing.h"
#include "ops/repair/repair.h"
#include "ops/repair/review.h"

#include <algorithm>
#include <future>

namespace rwheel::ops {
namespace {

Changes dry_run(const Installation& installation, Solution solution) {
    solution.measure(installation.place.context.client(), installation.request.looks_at_files());
    return installation.changes_for(installation.plan_for(solution), solution).with_sizes(solution);
}

Changes carry_out(Installation installation, const NoOpCache* no_op = nullptr) {
    const Context& context = installation.place.context;
    review_bounds(installation);
    Solution solution = solve_as_step(context, installation.request, installation.environment(), installation.sources);
    const Plan plan = installation.plan_for(solution);
    const bool is_no_op = plan.empty();
    check_shadowing(plan, installation.place);
    if (is_no_op && no_op != nullptr && installation.place.options.dry_run) {
        no_op->keep(solution, installation.changes_for(plan, solution));
    }
    if (installation.place.options.dry_run) {
        return dry_run(installation, std::move(solution));
    }
    if (!is_no_op && installation.verification != installation.place.options.verify) {
        context.reporter().note(
            fmt::format("imports are not checked, as these packages are for {}", installation.target));
    }
    auto trial = std::make_unique<Trial>(installation, std::move(solution), context);
    const env::Verdict verdict = trial->verify();
    if (!verdict.findings.empty() && installation.verification != VerifyMode::Warn) {
        return repair(installation, std::move(trial), verdict);
    }
    Changes changes = trial->commit(verdict);
    if (is_no_op && no_op != nullptr) {
        no_op->keep(trial->solution(), changes);
    }
    return changes;
}

} // namespace

Changes install(LockedEnvironment& place, const Request& request, const std::optional<Cure>& cure) {
    return carry_out({place, request, cure});
}

Changes install(const Context& context, const env::Environment& environment, const Request& request,
                const ChangeOptions& options) {
    const NoOpCache no_op(context, environment, request, options);
    if (auto changes = no_op.replay()) {
        return std::move(*changes);
    }
    // The catalogue takes as long to parse as the environment to read.
    [[maybe_unused]] const auto parsing = std::async(std::launch::async, [&] {
        if (context.options().catalogue.empty()) {
            static_cast<void>(context.catalogue());
        }
    });
    LockedEnvironment place(context, environment, options);
    const std::optional<Cure> none;
    Changes changes = carry_out({place, request, none}, &no_op);
    remove_shadowing_copies(place, changes);
    return changes;
}

} // namespace rwheel::ops
