#include "base/lists.h"
#include "base/text/format.h"
#include "ops/install/holds.h"
#include "ops/records/requests.h"
#include "ops/undo/owners.h"
#include "ops/undo/reversal.h"
#include "ops/undo/undo.h"

#include <algorithm>
#include <ranges>

namespace rwheel::ops {
namespace {

using env::HistoryEntry;

/// A requirement that holds now, and who has it.
struct StandingNeed {
    spec::Requirement requirement;
    /// Nothing for a request.
    std::optional<spec::PackageName> dependent;
    std::string who;
    bool is_own = false;
};

class OwnerUndo {
public:
    OwnerUndo(LockedEnvironment& place, const std::string& word)
        : place_(place), word_(word), owners_(owners_meant(word, place.state)) {}

    Changes run() {
        if (owners_.empty()) {
            throw base::not_found(fmt::format("nothing here came from {}", word_),
                                  "`rwheel history` lists the folder or file that each change came from");
        }
        find_entries();
        reversal_.require_possible(place_);
        find_needs();
        add_older_moves();
        add_shared_moves();
        for (const spec::PackageName& name : reversal_.leaving) {
            require_not_held(name, place_.state, "what came from " + word_);
        }
        const Changes changes = reversal_.changes(place_.installed);
        for (const env::Release& release : changes.remove) {
            const spec::PackageName name = *spec::PackageName::parse(release.name);
            if (const StandingNeed* need = need_against(name, version_after(name, changes), changes)) {
                throw refusal(fmt::format("{} needs {}{}", need->who, name, need->requirement.specifier),
                              "undo that first, or remove single packages with `rwheel uninstall`");
            }
        }
        for (const HistoryEntry& entry : reversal_.entries) {
            place_.context.reporter().note(fmt::format("undoing `{}`", entry.command));
        }
        if (place_.options.dry_run) {
            return changes;
        }
        if (changes.empty() && reversal_.entries.empty()) {
            state_after(changes).save(place_.environment);
            place_.context.reporter().note(fmt::format(
                "the requests of {} are forgotten; their packages stay, as others need them or had installed them",
                word_));
        } else {
            reversal_.carry_out(place_, state_after(changes));
        }
        return changes;
    }

private:
    [[nodiscard]] base::Error refusal(const std::string& cause, std::string hint) const {
        return base::not_found(fmt::format("cannot undo what came from {}: {}", word_, cause), std::move(hint));
    }

    /// Throws if another owner has changed one of their packages since.
    void find_entries() {
        std::map<spec::PackageName, const HistoryEntry*> later;
        for (const HistoryEntry& entry : std::views::reverse(place_.state.history)) {
            if (!entry.stands() || entry.former_venv) {
                continue;
            }
            const bool is_own = owners_.contains(entry.owner);
            for (const spec::PackageName& name : entry.names()) {
                if (!is_own) {
                    later[name] = &entry;
                } else if (const auto other = later.find(name); other != later.end()) {
                    throw base::not_found(fmt::format("cannot undo `{}`: `{}` has changed {} since", entry.command,
                                                      other->second->command, name),
                                          other->second->owner.empty()
                                              ? "`rwheel undo` takes back the changes in their order"
                                              : fmt::format("first run `rwheel undo \"{}\"`", other->second->owner));
                }
            }
            if (is_own) {
                reversal_.entries.push_back(entry);
            }
        }
    }

    /// An extra is in use if a request names it, or a requirement that is in use itself.
    void find_needs() {
        // The requests that the entries had ended come back, and those that they made go with them.
        env::Requests standing = reversal_.state_after(place_).requested;
        for (const auto& [name, requests] : place_.state.requested) {
            std::ranges::copy_if(requests, std::back_inserter(standing[name]),
                                 [&](const env::UserRequest& it) { return !owners_.contains(it.owner); });
        }
        for (const auto& [name, requests] : standing) {
            for (const env::UserRequest& request : requests) {
                if (const auto need = spec::Requirement::parse(request.requirement)) {
                    needs_.push_back({*need, std::nullopt, request.source(), owners_.contains(request.owner)});
                }
            }
        }
        const spec::MarkerEnvironment& markers = place_.environment.interpreter.target.markers();
        for (const env::Distribution& it : place_.installed.distributions) {
            for (const spec::Requirement& need : it.metadata.requirements) {
                if (need.marker.evaluate(markers)) {
                    needs_.push_back({need, it.name(), fmt::format("{} {}", it.name(), it.version())});
                }
            }
        }
        for (const env::LearnedBound& bound : place_.state.bounds) {
            if (bound.adds) {
                needs_.push_back({bound.requirement, bound.of, fmt::format("{} {}", bound.of, bound.version)});
            }
        }
        std::set<std::string> seen;
        // The list grows as it is read.
        for (std::size_t i = 0; i < needs_.size(); ++i) { // NOLINT(modernize-loop-convert)
            const StandingNeed asker = needs_[i];
            const env::Distribution* it = place_.installed.find(asker.requirement.name);
            for (const spec::PackageName& extra :
                 it != nullptr ? asker.requirement.extras : decltype(asker.requirement.extras)()) {
                const std::string who = fmt::format("{}[{}] {}", it->name(), extra, it->version());
                if (!seen.insert(fmt::format("{} {} {}", who, asker.dependent.value_or(it->name()), asker.is_own))
                         .second) {
                    continue;
                }
                for (const spec::Requirement& need : it->metadata.requirements) {
                    // It lasts as long as the one that asks for the extra.
                    if (need.marker.applies(markers, {extra}) && !need.marker.evaluate(markers)) {
                        needs_.push_back({need, asker.dependent, who, asker.is_own});
                    }
                }
            }
        }
    }

    /// Empty if it will be absent.
    [[nodiscard]] std::string version_after(const spec::PackageName& name, const Changes& changes) const {
        const auto back =
            std::ranges::find(changes.install, name.to_string(), [](const Addition& it) { return it.release.name; });
        const env::Distribution* present = place_.installed.find(name);
        return back != changes.install.end()                     ? back->release.version
               : present == nullptr || is_removed(name, changes) ? ""
                                                                 : present->version().to_string();
    }

    static bool is_removed(const spec::PackageName& name, const Changes& changes) {
        return std::ranges::count(changes.remove, name.to_string(), &env::Release::name) > 0;
    }

    /// One that is met now and outlasts `changes`, and that `version` would not meet.
    [[nodiscard]] const StandingNeed* need_against(const spec::PackageName& name, const std::string& version,
                                                   const Changes& changes) const {
        const env::Distribution* present = place_.installed.find(name);
        const auto found = std::ranges::find_if(needs_, [&](const StandingNeed& it) {
            const spec::SpecifierSet& allowed = it.requirement.specifier;
            return it.requirement.name == name && present != nullptr && !it.is_own &&
                   !(it.dependent && version_after(*it.dependent, changes) != version_after(*it.dependent, {})) &&
                   allowed.contains(present->version()) &&
                   (version.empty() || !allowed.contains(*spec::Version::parse(version)));
        });
        return found != needs_.end() ? &*found : nullptr;
    }

    [[nodiscard]] base::Error files_are_gone(const spec::PackageName& name, const env::Move& move,
                                             std::string_view why) const {
        return refusal(
            fmt::format("it replaced {} {}, {}", name, move.was, why),
            fmt::format("run `rwheel install {}=={}` first, or remove single packages with `rwheel uninstall`", name,
                        move.was));
    }

    /// Of a change that has left the history, what it added can still go.
    void add_older_moves() {
        const Changes changes = reversal_.changes(place_.installed);
        for (const auto& [owner, moves] : place_.state.older_moves) {
            for (const auto& [name, move] : moves) {
                if (!owners_.contains(owner) || version_after(name, changes) != move.is) {
                    continue;
                }
                if (!move.was.empty()) {
                    throw files_are_gone(name, move, "in a change that is too old to undo");
                }
                reversal_.leaving.insert(name);
            }
        }
    }

    /// All that the owner's requests lead to.
    [[nodiscard]] env::Names own_packages() const {
        env::Names names;
        for (std::size_t before = SIZE_MAX; before != names.size();) {
            before = names.size();
            for (const StandingNeed& need : needs_) {
                if (need.is_own || (need.dependent && names.contains(*need.dependent))) {
                    names.insert(need.requirement.name);
                }
            }
        }
        return names;
    }

    /// A change for several owners, as `setup` makes, belongs to the folder that holds them all.
    [[nodiscard]] std::map<spec::PackageName, env::Move> shared_moves() const {
        env::Moves all = place_.state.older_moves;
        for (const HistoryEntry& entry : place_.state.history) {
            env::add_moves(entry, all);
        }
        std::map<spec::PackageName, env::Move> shared;
        env::Names own = own_packages();
        // What the owner's own changes found there was not theirs.
        for (const HistoryEntry& entry : reversal_.entries) {
            std::ranges::for_each(entry.names(), [&](const spec::PackageName& name) { own.erase(name); });
        }
        const Changes changes = reversal_.changes(place_.installed);
        for (const auto& [owner, moves] : all) {
            const auto is_inside = [&, folder = folder_of_owner(owner)](const std::string& it) {
                return base::is_within(base::to_path(it), folder);
            };
            if (owner.empty() || owners_.contains(owner) || std::ranges::none_of(owners_, is_inside)) {
                continue;
            }
            std::ranges::copy_if(moves, std::inserter(shared, shared.end()), [&](const auto& it) {
                return own.contains(it.first) && !it.second.is.empty() &&
                       version_after(it.first, changes) == it.second.is;
            });
        }
        return shared;
    }

    [[nodiscard]] env::Names needs_of_returning() const {
        const env::Environment& environment = place_.environment;
        env::Names names;
        for (const HistoryEntry& entry : reversal_.entries) {
            const base::Path site = env::replaced_tree(entry, environment) /
                                    base::to_path(environment.relative(environment.scheme.purelib));
            for (const env::Distribution& it :
                 env::Installed::scan(env::Environment::in_folder(environment.interpreter, site)).distributions) {
                std::ranges::transform(it.metadata.requirements, std::inserter(names, names.end()),
                                       &spec::Requirement::name);
            }
        }
        return names;
    }

    /// What such a change added goes if nothing else needs it.
    void add_shared_moves() {
        const std::map<spec::PackageName, env::Move> shared = shared_moves();
        const env::Names needed_again = shared.empty() ? env::Names() : needs_of_returning();
        env::Names added;
        for (const auto& [name, move] : shared) {
            if (move.was.empty() && !needed_again.contains(name) && reversal_.leaving.insert(name).second) {
                added.insert(name);
            }
        }
        Changes changes;
        for (bool is_settled = false; !is_settled;) {
            changes = reversal_.changes(place_.installed);
            is_settled = std::erase_if(added, [&](const spec::PackageName& name) {
                             return need_against(name, "", changes) != nullptr && reversal_.leaving.erase(name) > 0;
                         }) == 0;
        }
        for (const StandingNeed& need : needs_) {
            const auto moved = shared.find(need.requirement.name);
            const bool goes = need.is_own || (need.dependent && is_removed(*need.dependent, changes));
            if (goes && moved != shared.end() && !moved->second.was.empty() &&
                !need.requirement.specifier.contains(*spec::Version::parse(moved->second.was)) &&
                need_against(moved->first, moved->second.was, changes) == nullptr) {
                throw files_are_gone(moved->first, moved->second, "as part of a change to the whole application");
            }
        }
    }

    [[nodiscard]] env::State state_after(const Changes& changes) const {
        env::State state = reversal_.state_after(place_);
        // What others have asked since of a package that only goes back a version still stands.
        for (const auto& [name, asked] : place_.state.requested) {
            if (!version_after(name, changes).empty()) {
                base::add_each_once(state.requested[name], asked);
            }
        }
        for (auto& [name, asked] : state.requested) {
            std::erase_if(asked, [&](const env::UserRequest& it) { return owners_.contains(it.owner); });
        }
        std::erase_if(state.requested, [](const auto& entry) { return entry.second.empty(); });
        std::erase_if(state.older_moves, [&](const auto& entry) { return owners_.contains(entry.first); });
        return state;
    }

    LockedEnvironment& place_;
    const std::string& word_;
    std::set<std::string> owners_;
    std::vector<StandingNeed> needs_;
    Reversal reversal_;
};

} // namespace

Changes undo_all_from(const Context& context, const env::Environment& environment, const std::string& word,
                      const ChangeOptions& options) {
    LockedEnvironment place(context, environment, options);
    return OwnerUndo(place, word).run();
}

} // namespace rwheel::ops
