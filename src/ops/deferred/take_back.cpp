#include "ops/deferred/take_back.h"

#include "ops/records/extras.h"

#include <algorithm>
#include <ranges>

namespace rwheel::ops {
namespace {

/// Whether the package will still meet `need` once `changes` are made.
bool is_met_after(const spec::Requirement& need, const Changes& changes) {
    const auto back =
        std::ranges::find(changes.install, need.name.to_string(), [](const Addition& it) { return it.release.name; });
    return back != changes.install.end() && need.specifier.contains(*spec::Version::parse(back->release.version));
}

/// Whether somebody else than the entries has asked for it, in a line that may have changed nothing.
bool is_asked_by_others(const LockedEnvironment& place, const Reversal& reversal, const spec::PackageName& name,
                        const Changes& changes) {
    const auto is_others = [&](const env::UserRequest& request) {
        const auto need = spec::Requirement::parse(request.requirement);
        return need && !is_met_after(*need, changes) && !has_asked(reversal, request, name);
    };
    return place.state.requested.contains(name) && std::ranges::any_of(place.state.requested.at(name), is_others);
}

} // namespace

bool has_asked(const Reversal& reversal, const env::UserRequest& request, const spec::PackageName& name) {
    return std::ranges::any_of(reversal.entries, [&](const env::HistoryEntry& it) {
        return it.owner == request.owner && it.pending && it.pending->requested.contains(name);
    });
}

TakeBack TakeBack::of(const LockedEnvironment& place, const std::set<std::int64_t>& ids, const env::Names& overruled) {
    TakeBack result;
    auto& [reversal, keepers] = result;
    // Each package that is to stay, with the changes that it is there for.
    std::map<spec::PackageName, std::set<std::int64_t>> needy;
    const std::vector<env::HistoryEntry> entries = place.state.unjudged();
    for (const env::HistoryEntry& entry : std::views::reverse(entries)) {
        for (const spec::PackageName& name : entry.names()) {
            if (ids.contains(entry.id) && needy.contains(name)) {
                keepers[name] = needy[name];
            } else if (!ids.contains(entry.id) && entry.id > *ids.begin() && !reversal.names().contains(name)) {
                needy[name].insert(entry.id);
            }
        }
        if (ids.contains(entry.id)) {
            reversal.entries.push_back(entry);
        }
    }
    const Changes changes = reversal.changes(place.installed);
    const env::Names moved = reversal.names();
    for (const spec::PackageName& name : moved) {
        if (!overruled.contains(name) && is_asked_by_others(place, reversal, name, changes)) {
            keepers.try_emplace(name);
            needy.try_emplace(name);
        }
    }
    const spec::Target& target = place.environment.interpreter.target;
    Extras extras = active_extras(place.installed, place.state, target);
    std::vector<spec::PackageName> open;
    std::ranges::copy(std::views::keys(needy), std::back_inserter(open));
    while (!open.empty()) {
        const env::Distribution* it = place.installed.find(open.back());
        open.pop_back();
        if (it == nullptr) {
            continue;
        }
        for (const spec::Requirement& need : it->metadata.requirements) {
            if (moved.contains(need.name) && need.marker.applies(target.markers(), extras[it->name()]) &&
                !is_met_after(need, changes)) {
                const std::set<std::int64_t> reasons = needy[it->name()];
                const auto [kept, is_new] = keepers.try_emplace(need.name);
                const std::size_t known = kept->second.size();
                kept->second.insert(reasons.begin(), reasons.end());
                needy[need.name] = kept->second;
                if (is_new || kept->second.size() > known) {
                    open.push_back(need.name);
                }
            }
        }
    }
    std::ranges::copy(std::views::keys(keepers), std::inserter(reversal.staying, reversal.staying.end()));
    return result;
}

env::State TakeBack::state_after(const LockedEnvironment& place, const std::string& reason) const {
    env::State state = reversal.state_after(place);
    // Later lines that changed nothing have left only their requests.
    const env::Names moved = reversal.names();
    for (const auto& [name, asked] : place.state.requested) {
        if (!moved.contains(name)) {
            state.requested[name] = asked;
        }
    }
    for (const env::HistoryEntry& taken : reversal.entries) {
        env::HistoryEntry& entry = *std::ranges::find(state.history, taken.id, &env::HistoryEntry::id);
        entry.outcome = env::HistoryEntry::Outcome::RolledBack;
        entry.reason = reason;
        for (const spec::PackageName& name : taken.pending ? taken.pending->requested : env::Names()) {
            if (const auto asked = state.requested.find(name);
                asked != state.requested.end() && reversal.staying.contains(name)) {
                std::erase_if(asked->second, [&](const env::UserRequest& it) { return it.owner == taken.owner; });
            }
        }
        entry.pending.reset();
    }
    std::erase_if(state.requested, [](const auto& it) { return it.second.empty(); });
    return state;
}

} // namespace rwheel::ops
