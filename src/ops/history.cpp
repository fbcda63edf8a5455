#include "ops/history.h"

#include "base/text/format.h"
#include "env/transaction/ownership.h"
#include "ops/install/commit.h"
#include "ops/install/plan.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using env::HistoryEntry;

bool stands(const HistoryEntry& entry) {
    return entry.outcome == HistoryEntry::Outcome::Committed && entry.undoes == 0;
}

const HistoryEntry& last_standing(const env::State& state, const env::Environment& environment) {
    const auto last = std::find_if(state.history.rbegin(), state.history.rend(), stands);
    if (last == state.history.rend()) {
        throw base::not_found("there is nothing to undo", "`rwheel history` lists what rwheel has done here");
    }
    if (!env::is_undoable(*last, environment)) {
        throw base::not_found(
            fmt::format("`{}` can no longer be undone: the files that it replaced are gone", last->command),
            "`rwheel history -v` lists what it added and removed, which you can uninstall and install");
    }
    return *last;
}

/// The names that `entry` touched, once it is certain that no other tool has touched them since.
env::Names unchanged_names(const HistoryEntry& entry, const LockedEnvironment& place) {
    env::Names names = entry.names();
    for (const spec::PackageName& name : names) {
        const env::Distribution* present = place.installed.find(name);
        const auto left = std::ranges::find(entry.installed, name.to_string(), &env::Release::name);
        if (present != nullptr && !present->inherited &&
            (left == entry.installed.end() || left->version != present->version().to_string() ||
             present->installer() != env::installer_name)) {
            throw base::bad_input(
                fmt::format("cannot undo `{}`: another tool has since installed {}", entry.command, *present),
                "install the versions that you want; `rwheel history` lists the earlier ones");
        }
        if (place.state.holds.contains(name)) {
            throw base::not_found(fmt::format("cannot undo `{}`: {} is held", entry.command, name),
                                  fmt::format("release it first with `rwheel unhold {}`", name));
        }
    }
    return names;
}

} // namespace

std::vector<PastTransaction> history(const env::Environment& environment) {
    std::vector<PastTransaction> past;
    for (HistoryEntry& entry : env::State::load(environment).history) {
        const bool undoable = env::is_undoable(entry, environment);
        past.push_back({std::move(entry), undoable});
    }
    return past;
}

Changes undo(const Context& context, const env::Environment& environment, const ChangeOptions& options) {
    LockedEnvironment place(context, environment, options);
    const HistoryEntry& last = last_standing(place.state, environment);
    const Plan plan = Plan::to_remove(unchanged_names(last, place), place.installed);
    Changes changes = plan.changes();
    for (const env::Release& release : last.removed) {
        changes.install.push_back({release});
    }
    context.reporter().note(fmt::format("undoing `{}`", last.command));
    if (options.dry_run) {
        return changes;
    }

    env::Replaced replaced = env::replaced_by(last, environment, context.reporter());
    env::State& state = replaced.state;
    state.holds = place.state.holds;
    state.history = place.state.history;
    std::ranges::find(state.history, last.id, &HistoryEntry::id)->outcome = HistoryEntry::Outcome::Undone;
    env::Transaction transaction = place.begin();
    env::SetAside aside(environment, context.reporter());
    const std::vector<env::Checkout> checkouts = replaced.checkouts.list();
    for (const env::Checkout& checkout : checkouts) {
        if (!checkout.from.commit.empty() && base::exists(checkout.folder / ".git")) {
            transaction.move_checkout({.package = checkout.package, .folder = checkout.folder, .to = checkout.from},
                                      [&] { replaced.checkouts.backward(checkout, aside); });
        }
    }
    // The user asks for what was there, working or not, so there is nothing for verification to decide.
    commit(place, transaction,
           {.summary = changes,
            .files = {plan.removed_folders(), {std::move(replaced.files)}},
            .state = std::move(state),
            .undoes = last.id},
           VerifyMode::Off);
    for (const env::Checkout& checkout : checkouts) {
        replaced.checkouts.remove_if_new(checkout, aside);
    }
    return changes;
}

std::uint64_t forget_replaced_files(const Context& context, const env::Environment& environment) {
    env::EnvironmentLock lock(environment, context.reporter());
    env::State state = lock.take_state();
    std::uint64_t bytes = 0;
    for (HistoryEntry& entry : state.history) {
        bytes += env::is_undoable(entry, environment) ? entry.replaced_bytes : 0;
        entry.work_folder.clear();
    }
    // Saving comes last and may fail, as this is what people run when the disk is full.
    env::recover(environment, state, context.reporter());
    bytes += env::prune_shadowed(environment);
    base::try_on_disk([&] { state.save(environment); });
    return bytes;
}

} // namespace rwheel::ops
