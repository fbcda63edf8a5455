#include "ops/undo/reversal.h"

#include "base/text/format.h"
#include "env/transaction/earlier_files.h"
#include "ops/change/commit.h"
#include "ops/change/plan.h"
#include "ops/install/holds.h"

#include <algorithm>
#include <ranges>

namespace rwheel::ops {
namespace {

using env::HistoryEntry;

/// Makes `now` as it was `before` in all that concerns `names`.
void restore(env::State& now, const env::State& before, const env::Names& names) {
    for (const spec::PackageName& name : names) {
        now.packages.erase(name);
        if (const auto known = before.packages.find(name); known != before.packages.end()) {
            now.packages.insert(*known);
        }
        now.requested.erase(name);
        if (const auto asked = before.requested.find(name); asked != before.requested.end()) {
            now.requested.insert(*asked);
        }
    }
    const auto is_concerned = [&](const env::LearnedBound& it) {
        return names.contains(it.of) || names.contains(it.requirement.name);
    };
    std::erase_if(now.bounds, is_concerned);
    std::ranges::copy_if(before.bounds, std::back_inserter(now.bounds), is_concerned);
    now.backend = names.contains(env::torch_name()) ? before.backend : now.backend;
    now.project = names.contains(env::torch_name()) && !before.project.is_null() ? before.project : now.project;
    now.mask = names.contains(env::torch_name()) || names.empty() ? before.mask : now.mask;
}

struct MovedCheckout {
    env::Checkouts notes;
    env::Checkout checkout;
};

/// Each package's moves, newest first.
using MovedCheckouts = std::map<spec::PackageName, std::vector<MovedCheckout>>;

MovedCheckouts checkouts_of(const std::vector<HistoryEntry>& entries, const LockedEnvironment& place) {
    MovedCheckouts all;
    for (const HistoryEntry& entry : entries) {
        const env::Checkouts notes = env::moved_checkouts(entry, place.environment, place.context.reporter());
        for (const env::Checkout& checkout : notes.list()) {
            all[checkout.package].push_back({notes, checkout});
        }
    }
    return all;
}

void move_back(const std::vector<MovedCheckout>& moves, env::Transaction& transaction, env::SetAside& aside) {
    const auto had_one = [](const MovedCheckout& it) { return !it.checkout.from.commit.empty(); };
    const auto oldest = std::find_if(moves.rbegin(), moves.rend(), had_one);
    if (oldest == moves.rend() || !base::exists(oldest->checkout.folder / ".git")) {
        return;
    }
    const env::Checkout& last = oldest->checkout;
    transaction.move_checkout({.package = last.package, .folder = last.folder, .to = last.from}, [&] {
        for (const MovedCheckout& it : moves) {
            it.notes.backward(it.checkout, aside);
        }
    });
}

} // namespace

env::Names Reversal::names() const {
    env::Names all = leaving;
    for (const HistoryEntry& entry : entries) {
        all.merge(entry.names());
    }
    std::erase_if(all, [&](const spec::PackageName& it) { return staying.contains(it); });
    return all;
}

void Reversal::require_possible(const LockedEnvironment& place) const {
    env::Names seen = staying;
    for (const HistoryEntry& entry : entries) {
        if (!env::is_undoable(entry, place.environment)) {
            throw base::not_found(
                fmt::format("`{}` can no longer be undone: the files that it replaced are gone", entry.command),
                "`rwheel history -v` lists what it added and removed, which you can uninstall and install");
        }
        for (const spec::PackageName& name : entry.names()) {
            const env::Distribution* present = seen.insert(name).second ? place.installed.find(name) : nullptr;
            const auto left = std::ranges::find(entry.installed, name.to_string(), &env::Release::name);
            if (present != nullptr && !present->inherited &&
                (left == entry.installed.end() || left->version != present->version().to_string() ||
                 present->installer() != env::installer_name)) {
                throw base::bad_input(
                    fmt::format("cannot undo `{}`: another tool has since installed {}", entry.command, *present),
                    "install the versions that you want; `rwheel history` lists the earlier ones");
            }
            if (!entry.former_venv && !staying.contains(name)) {
                require_not_held(name, place.state, fmt::format("`{}`", entry.command));
            }
        }
    }
}

Changes Reversal::changes(const env::Installed& installed) const {
    std::map<std::string, env::Release> earliest;
    for (const HistoryEntry& entry : entries) {
        std::ranges::for_each(entry.installed, [&](const env::Release& it) { earliest.erase(it.name); });
        std::ranges::for_each(entry.removed, [&](const env::Release& it) { earliest[it.name] = it; });
    }
    for (const env::Names* names : {&leaving, &staying}) {
        std::ranges::for_each(*names, [&](const spec::PackageName& it) { earliest.erase(it.to_string()); });
    }
    Changes changes = Plan::to_remove(names(), installed).changes();
    for (const auto& [name, release] : earliest) {
        changes.install.push_back({release});
    }
    return changes;
}

env::State Reversal::state_after(const LockedEnvironment& place) const {
    env::State state = place.state;
    for (const HistoryEntry& entry : entries) {
        env::State before = env::replaced_state(entry, place.environment);
        restore(state, before, entry.names());
        std::ranges::find(state.history, entry.id, &HistoryEntry::id)->outcome = HistoryEntry::Outcome::Undone;
        const auto is_later = [&](const HistoryEntry& it) { return it.id > entry.id && it.stands(); };
        if (std::ranges::none_of(state.history, is_later)) {
            state.backend = std::move(before.backend);
            state.requested = std::move(before.requested);
            state.bounds = std::move(before.bounds);
            state.mask = std::move(before.mask);
            state.project = before.project.is_null() ? state.project : before.project;
            // Where no sync was on record, neither was the consent that brought this torch.
            if (before.project.is_null() && !state.project.is_null() && entry.names().contains(env::torch_name())) {
                state.project.set("retargets", false);
            }
        }
    }
    if (!leaving.empty()) {
        restore(state, {}, leaving);
    }
    if (!staying.empty()) {
        restore(state, place.state, staying);
    }
    return state;
}

env::Change Reversal::files(const LockedEnvironment& place) const {
    env::Names not_returning = leaving;
    not_returning.insert(staying.begin(), staying.end());
    return {Plan::to_remove(names(), place.installed).removed_folders(),
            env::earlier_files(entries, not_returning, place.installed, place.environment)};
}

void Reversal::try_out(const LockedEnvironment& place, const std::function<void()>& look) const {
    env::Transaction transaction = place.begin();
    transaction.stage(place.installed, files(place), place.options.link_mode);
    transaction.apply();
    look();
    transaction.roll_back();
}

void Reversal::carry_out(LockedEnvironment& place, env::State state) const {
    const MovedCheckouts checkouts = checkouts_of(entries, place);
    env::Transaction transaction = place.begin();
    env::SetAside aside(place.environment, place.context.reporter());
    for (const auto& [name, moves] : checkouts) {
        move_back(moves, transaction, aside);
    }
    // The user asks for what was there, working or not, so there is nothing for verification to decide.
    commit(place, transaction,
           {.summary = changes(place.installed),
            .files = files(place),
            .state = std::move(state),
            .undoes = entries.empty() ? 0 : entries.front().id},
           VerifyMode::Off);
    for (const auto& [name, moves] : checkouts) {
        moves.back().notes.remove_if_new(moves.back().checkout, aside);
    }
}

} // namespace rwheel::ops
