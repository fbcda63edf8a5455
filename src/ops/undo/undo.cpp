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
    const auto last = std::find_if(history.rbegin(), history.rend(), stands);
    if (last == history.rend()) {
        throw base::not_found("there is nothing to undo", "`rwheel history` lists what rwheel has done here");
    }
    const Reversal reversal{{*last}};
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
