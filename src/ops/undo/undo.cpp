#include "ops/undo/undo.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "ops/pythons/switch.h"
#include "ops/undo/reversal.h"

#include <algorithm>

namespace rwheel::ops {

Changes undo(const Context& context, const env::Environment& environment, const ChangeOptions& options) {
    LockedEnvironment place(context, environment, options);
    const std::vector<env::HistoryEntry>& history = place.state.history;
    const auto stands = std::mem_fn(&env::HistoryEntry::stands);
    const auto is_part_of_another = [&](const env::HistoryEntry& it) {
        const auto whole = std::ranges::find(history, it.mends, &env::HistoryEntry::id);
        return whole != history.end() && whole->stands();
    };
    const auto last = std::find_if(history.rbegin(), history.rend(),
                                   [&](const env::HistoryEntry& it) { return it.stands() && !is_part_of_another(it); });
    if (last == history.rend()) {
        throw base::not_found("there is nothing to undo", "`rwheel history` lists what rwheel has done here");
    }
    Reversal reversal{{*last}};
    for (const env::HistoryEntry& repair : std::ranges::subrange(last.base(), history.end())) {
        const env::Names moved = reversal.names();
        const bool overlaps = std::ranges::any_of(repair.names(), [&](const auto& it) { return moved.contains(it); });
        const bool is_its_own = std::ranges::count(reversal.entries, repair.mends, &env::HistoryEntry::id) > 0;
        if (repair.stands() && (is_its_own || overlaps)) {
            reversal.entries.insert(reversal.entries.begin(), repair);
            if (!is_its_own) {
                context.reporter().warning(
                    fmt::format("the {} goes too; `rwheel doctor --fix` makes it again", repair.command));
            }
        }
    }
    reversal.require_possible(place);
    if (last->former_venv) {
        return undo_switch(place, *last);
    }
    const Changes changes = reversal.changes(place.installed);
    context.reporter().note(fmt::format("undoing `{}`", last->command));
    const auto previous = std::find_if(std::next(last), history.rend(), stands);
    if (previous != history.rend() && previous->owner == last->owner && !last->owner.empty() &&
        base::is_directory(base::to_path(last->owner)) && base::to_path(last->owner) != base::current_directory()) {
        context.reporter().note(
            fmt::format("more came from that folder; `rwheel undo \"{}\"` takes back all of it", last->owner));
    }
    if (!options.dry_run) {
        reversal.carry_out(place, reversal.state_after(place));
    }
    return changes;
}

} // namespace rwheel::ops
