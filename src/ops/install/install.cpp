#include "ops/install/install.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "env/transaction/journal.h"
#include "ops/inputs/project_sources.h"
#include "ops/install/no_op_cache.h"
#include "ops/install/shadowing.h"
#include "ops/project/workspace.h"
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

void require_nothing_to_save(const LockedEnvironment& place, const base::Error& denial) {
    const bool has_mask = !place.state.mask_is_off;
    if (place.options.gpu_mask.value_or(has_mask) != has_mask) {
        throw base::Error(denial);
    }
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
    if (!is_no_op || no_op == nullptr) {
        return trial->commit(verdict);
    }
    Changes changes = installation.changes_for(plan, trial->solution());
    // All that there is to save is who has asked.
    if (const auto denial = base::try_on_disk([&] { changes = trial->commit(verdict); })) {
        require_nothing_to_save(installation.place, *denial);
        context.reporter().note("the request is met, but will not be remembered: " + denial->message());
    } else {
        no_op->keep(trial->solution(), changes);
    }
    return changes;
}

/// Whether `folder` is what is installed, and has not changed what it declares since. uv asks no more than that.
bool is_current(const spec::DirectUrl& source, const base::Path& folder, const env::Distribution& installed) {
    const auto time_of = [](const base::Path& file) {
        return base::file_info(file).value_or(base::FileInfo()).modified_ns;
    };
    const std::int64_t installed_at = time_of(installed.folder);
    return installed.direct_url && installed.direct_url->same_source(source) &&
           installed.direct_url->editable == source.editable &&
           std::ranges::none_of(metadata_files(folder, pyproject_in(folder).value_or(spec::PyProject())),
                                [&](const base::Path& file) { return time_of(file) > installed_at; });
}

/// A folder is otherwise always built again.
Request keeping_current_folders(Request request, const env::Installed& installed) {
    // Without its source, the name would be looked for in an index.
    const auto is_renewed = [&](const spec::PackageName& name) {
        return request.upgrade_requested || request.upgrade.contains(name) || request.reinstall.contains(name);
    };
    for (auto* lines : {&request.wanted.requirements, &request.wanted.constraints}) {
        for (spec::UserRequirement& line : *lines) {
            const auto folder = folder_of(line.source);
            const env::Distribution* present = folder && line.name ? installed.find(*line.name) : nullptr;
            if (present != nullptr && !is_renewed(*line.name) && is_current(*line.source, *folder, *present)) {
                line.source.reset();
                line.specifier = spec::SpecifierSet::pin(present->version());
            }
        }
    }
    return request;
}

/// For an environment that cannot be locked, as `denial` says: a request that it meets needs no lock.
Changes confirm_met(const Context& context, const env::Environment& environment, const Request& asked,
                    ChangeOptions options, const base::Error& denial) {
    options.dry_run = true;
    LockedEnvironment place(context, environment, options);
    require_nothing_to_save(place, denial);
    const Request request = keeping_current_folders(asked, place.installed);
    const std::optional<Cure> none;
    Installation installation(place, request, none);
    const Solution solution = solve_as_step(context, request, installation.environment(), installation.sources);
    const Plan plan = installation.plan_for(solution);
    if (!plan.empty() || base::exists(env::Journal::file_of(environment))) {
        throw base::Error(denial);
    }
    return installation.changes_for(plan, solution);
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
    std::optional<LockedEnvironment> place;
    if (const auto denial = base::try_on_disk([&] { place.emplace(context, environment, options); })) {
        return confirm_met(context, environment, request, options, *denial);
    }
    const std::optional<Cure> none;
    Changes changes = carry_out({*place, request, none}, &no_op);
    remove_shadowing_copies(*place, changes);
    return changes;
}

} // namespace rwheel::ops
