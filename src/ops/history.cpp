#include "ops/history.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/transaction/ownership.h"
#include "ops/install/commit.h"
#include "ops/install/plan.h"

#include <algorithm>
#include <ranges>

namespace rwheel::ops {
namespace {

using env::HistoryEntry;

bool stands(const HistoryEntry& entry) {
    return entry.outcome == HistoryEntry::Outcome::Committed && entry.undoes == 0;
}

void require_undoable(const HistoryEntry& entry, const env::Environment& environment) {
    if (!env::is_undoable(entry, environment)) {
        throw base::not_found(
            fmt::format("`{}` can no longer be undone: the files that it replaced are gone", entry.command),
            "`rwheel history -v` lists what it added and removed, which you can uninstall and install");
    }
}

/// Throws unless each package is as the newest of `entries` that touched it has left it.
void require_unchanged(const std::vector<HistoryEntry>& entries, const LockedEnvironment& place) {
    env::Names seen;
    for (const HistoryEntry& entry : entries) {
        require_undoable(entry, place.environment);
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
            if (place.state.holds.contains(name)) {
                throw base::not_found(fmt::format("cannot undo `{}`: {} is held", entry.command, name),
                                      fmt::format("release it first with `rwheel unhold {}`", name));
            }
        }
    }
}

/// What taking back `entries`, newest first, comes to.
Changes reverse_of(const std::vector<HistoryEntry>& entries, const env::Installed& installed) {
    env::Names names;
    std::map<std::string, env::Release> earliest;
    for (const HistoryEntry& entry : entries) {
        names.merge(entry.names());
        std::ranges::for_each(entry.installed, [&](const env::Release& it) { earliest.erase(it.name); });
        std::ranges::for_each(entry.removed, [&](const env::Release& it) { earliest[it.name] = it; });
    }
    Changes changes = Plan::to_remove(names, installed).changes();
    for (const auto& [name, release] : earliest) {
        changes.install.push_back({release});
    }
    return changes;
}

/// `now`, but as it was `before` in all that concerns `names`.
env::State restored(env::State now, const env::State& before, const env::Names& names) {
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
    now.mask = names.contains(env::torch_name()) || names.empty() ? before.mask : now.mask;
    return now;
}

void take_back(LockedEnvironment& place, const HistoryEntry& entry) {
    const env::Environment& environment = place.environment;
    base::Reporter& reporter = place.context.reporter();
    env::Replaced replaced = env::replaced_by(entry, environment, reporter);
    env::State state = restored(place.state, replaced.state, entry.names());
    if (std::ranges::none_of(state.history, [&](const HistoryEntry& it) { return it.id > entry.id && stands(it); })) {
        state.backend = replaced.state.backend;
        state.requested = replaced.state.requested;
        state.bounds = replaced.state.bounds;
        state.mask = replaced.state.mask;
    }
    std::ranges::find(state.history, entry.id, &HistoryEntry::id)->outcome = HistoryEntry::Outcome::Undone;
    env::Transaction transaction = place.begin();
    env::SetAside aside(environment, reporter);
    const std::vector<env::Checkout> checkouts = replaced.checkouts.list();
    for (const env::Checkout& checkout : checkouts) {
        if (!checkout.from.commit.empty() && base::exists(checkout.folder / ".git")) {
            transaction.move_checkout({.package = checkout.package, .folder = checkout.folder, .to = checkout.from},
                                      [&] { replaced.checkouts.backward(checkout, aside); });
        }
    }
    // The user asks for what was there, working or not, so there is nothing for verification to decide.
    commit(place, transaction,
           {.summary = reverse_of({entry}, place.installed),
            .files = {Plan::to_remove(entry.names(), place.installed).removed_folders(), {std::move(replaced.files)}},
            .state = std::move(state),
            .undoes = entry.id},
           VerifyMode::Off);
    for (const env::Checkout& checkout : checkouts) {
        replaced.checkouts.remove_if_new(checkout, aside);
    }
}

/// Tells the owners that a user's word for one means: a file, a folder, or a file directly in that folder.
class OwnerMatch {
public:
    explicit OwnerMatch(const std::string& word)
        : name_(base::to_path(word)), path_((base::absolute_path(name_) / "").parent_path()) {}

    bool operator()(const std::string& owner) const {
        const base::Path it = base::to_path(owner);
        const bool is_file = it.has_extension() && !base::is_directory(it);
        const auto fits = [&](const base::Path& path) { return path == path_ || path.filename() == name_; };
        return !owner.empty() && (fits(it) || (is_file && fits(it.parent_path())));
    }

private:
    base::Path name_;
    base::Path path_;
};

/// Throws if a package that stays, or another owner's request, has something now that `changes` would take away.
void require_unneeded(const Changes& changes, const LockedEnvironment& place, const std::string& word) {
    const OwnerMatch is_own(word);
    const auto is_changed = [&](const spec::PackageName& name) {
        return std::ranges::count(changes.remove, name.to_string(), &env::Release::name) > 0;
    };
    const auto check = [&](const spec::Requirement& need, const std::string& who) {
        const auto back = std::ranges::find(changes.install, need.name.to_string(),
                                            [](const Addition& it) { return it.release.name; });
        if (is_changed(need.name) && need.specifier.contains(place.installed.find(need.name)->version()) &&
            (back == changes.install.end() || !need.specifier.contains(*spec::Version::parse(back->release.version)))) {
            throw base::not_found(
                fmt::format("cannot undo what came from {}: {} needs {}{}", word, who, need.name, need.specifier),
                "undo that first, or remove single packages with `rwheel uninstall`");
        }
    };
    for (const auto& [name, requests] : place.state.requested) {
        for (const env::UserRequest& request : requests) {
            if (const auto need = spec::Requirement::parse(request.requirement); need && !is_own(request.owner)) {
                check(*need, request.source());
            }
        }
    }
    for (const env::Distribution& it : place.installed.distributions) {
        for (const spec::Requirement& need : it.metadata.requirements) {
            if (!is_changed(it.name()) && need.marker.evaluate(place.environment.interpreter.target.markers())) {
                check(need, fmt::format("{} {}", it.name(), it.version()));
            }
        }
    }
}

/// Newest first. Throws if another owner has changed one of their packages since.
std::vector<HistoryEntry> entries_from(const std::string& word, const env::State& state) {
    const OwnerMatch is_own(word);
    std::vector<HistoryEntry> entries;
    std::map<spec::PackageName, const HistoryEntry*> later;
    for (const HistoryEntry& entry : std::views::reverse(state.history)) {
        for (const spec::PackageName& name : stands(entry) ? entry.names() : env::Names()) {
            if (!is_own(entry.owner)) {
                later[name] = &entry;
            } else if (const auto other = later.find(name); other != later.end()) {
                throw base::not_found(fmt::format("cannot undo `{}`: `{}` has changed {} since", entry.command,
                                                  other->second->command, name),
                                      other->second->owner.empty()
                                          ? "`rwheel undo` takes back the changes in their order"
                                          : fmt::format("first run `rwheel undo \"{}\"`", other->second->owner));
            }
        }
        if (stands(entry) && is_own(entry.owner)) {
            entries.push_back(entry);
        }
    }
    return entries;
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
    const auto last = std::find_if(place.state.history.rbegin(), place.state.history.rend(), stands);
    if (last == place.state.history.rend()) {
        throw base::not_found("there is nothing to undo", "`rwheel history` lists what rwheel has done here");
    }
    require_unchanged({*last}, place);
    const Changes changes = reverse_of({*last}, place.installed);
    context.reporter().note(fmt::format("undoing `{}`", last->command));
    const auto previous = std::find_if(std::next(last), place.state.history.rend(), stands);
    if (previous != place.state.history.rend() && previous->owner == last->owner && !last->owner.empty() &&
        base::is_directory(base::to_path(last->owner)) && base::to_path(last->owner) != base::current_directory()) {
        context.reporter().note(
            fmt::format("more came from that folder; `rwheel undo \"{}\"` takes back all of it", last->owner));
    }
    if (!options.dry_run) {
        take_back(place, *last);
    }
    return changes;
}

Changes undo_all_from(const Context& context, const env::Environment& environment, const std::string& owner,
                      const ChangeOptions& options) {
    LockedEnvironment place(context, environment, options);
    const std::vector<HistoryEntry> entries = entries_from(owner, place.state);
    env::Requests others = place.state.requested;
    const auto forget_own = [is_own = OwnerMatch(owner)](env::Requests& requests) {
        for (auto& [name, asked] : requests) {
            std::erase_if(asked, [&](const env::UserRequest& it) { return is_own(it.owner); });
        }
        std::erase_if(requests, [](const auto& entry) { return entry.second.empty(); });
    };
    forget_own(others);
    if (entries.empty() && others == place.state.requested) {
        throw base::not_found(fmt::format("nothing here came from {}", owner),
                              "`rwheel history` lists the folder or file that each change came from");
    }
    require_unchanged(entries, place);
    const Changes changes = reverse_of(entries, place.installed);
    require_unneeded(changes, place, owner);
    for (const HistoryEntry& entry : entries) {
        context.reporter().note(fmt::format("undoing `{}`", entry.command));
        if (!options.dry_run) {
            take_back(place, entry);
            place.installed = env::Installed::scan(environment);
            place.state = env::State::load(environment);
        }
    }
    if (!options.dry_run) {
        // What others have asked since of a package that has only gone back a version still stands.
        for (const auto& [name, asked] : others) {
            if (place.installed.find(name) != nullptr) {
                base::add_each_once(place.state.requested[name], asked);
            }
        }
        forget_own(place.state.requested);
        place.state.save(environment);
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

void forget_history(const Context& context, const env::Environment& environment) {
    const base::Path folder = environment.state_folder();
    if (!base::exists(folder)) {
        return;
    }
    forget_replaced_files(context, environment);
    {
        const env::EnvironmentLock lock(environment, context.reporter());
        base::remove_file(environment.root() / env::EnvironmentLock::uv_lock_name);
        for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
            const base::Path path = folder / base::to_path(entry.name);
            entry.kind == base::FileKind::Directory ? base::remove_directory_if_empty(path) : base::remove_file(path);
        }
    }
    base::remove_directory_if_empty(folder);
}

} // namespace rwheel::ops
