#include "env/transaction/transaction.h"

#include "base/fs/temp_directory.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "env/transaction/ownership.h"
#include "env/transaction/staging.h"
#include "env/transaction/swap_plan.h"
#include "env/venv/venv_config.h"

#include <algorithm>
#include <ranges>

namespace rwheel::env {
namespace {

constexpr std::uint64_t most_bytes_kept = std::uint64_t{2} << 30;
constexpr const char* earlier_state_name = "state.json";

base::Path work_folder_of(const HistoryEntry& entry, const Environment& environment) {
    return work_root(environment) / base::to_path(entry.work_folder);
}

/// The last transaction can always be undone, whatever its size; those before it, while they fit the limit.
void expire(std::vector<HistoryEntry>& history) {
    std::size_t count = 0;
    std::uint64_t bytes = 0;
    for (HistoryEntry& entry : std::views::reverse(history)) {
        if (!entry.stands()) {
            entry.work_folder.clear();
            continue;
        }
        bytes += count > 0 ? entry.replaced_bytes : 0;
        ++count;
        if (bytes > most_bytes_kept) {
            entry.work_folder.clear();
        }
    }
}

/// What cannot be removed, as a loaded DLL on Windows, is left for a later run.
void sweep(const Environment& environment, const std::vector<HistoryEntry>& history, SetAside& aside) {
    for (const base::DirectoryEntry& entry : base::list_directory(work_root(environment))) {
        if (std::ranges::count(history, entry.name, &HistoryEntry::work_folder) > 0) {
            continue;
        }
        const base::Path work = work_root(environment) / base::to_path(entry.name);
        base::try_on_disk([&] {
            if (base::exists(work / earlier_state_name)) {
                aside.take_from(work / "old");
                base::remove_file(work / earlier_state_name);
            }
            base::remove_tree(work);
        });
    }
    for (const base::DirectoryEntry& entry : base::list_directory(environment.state_folder())) {
        if (entry.name.ends_with(".tmp")) {
            const base::Path left = environment.state_folder() / base::to_path(entry.name);
            base::try_on_disk([&] {
                // A check that was killed has kept there what it changed (see verify/write_guard.h).
                if (base::is_directory(left)) {
                    aside.take_from(left / "kept");
                }
                base::remove_tree(left);
            });
        }
    }
}

void revert_for_good(const Environment& environment, const Journal& journal, SetAside& aside, base::Reporter& reporter,
                     const Mover& mover) {
    const Interference interference = Interference::find(environment, journal);
    Switch(environment, journal, aside, mover).backward(interference);
    if (!journal.swaps.empty()) {
        aside.take_from(journal.work_folder(environment) / "new");
    }
    const Checkouts checkouts(environment, journal.work_folder(environment), reporter);
    for (const Checkout& checkout : checkouts.list()) {
        try {
            if (!interference.packages.contains(checkout.package)) {
                checkouts.backward(checkout, aside);
                checkouts.remove_if_new(checkout, aside);
            }
        } catch (const base::Error& error) {
            // A checkout that git cannot mend must not block every later command.
            reporter.warning(fmt::format("the checkout `{}` could not be put back: {}", base::to_text(checkout.folder),
                                         error.message()));
        }
    }
    if (!interference.packages.empty()) {
        reporter.warning(fmt::format("not reverting {}, as another tool has changed the environment since",
                                     base::join(interference.packages, ", ")));
    }
}

base::Error changed_meanwhile(std::string_view package) {
    return base::bad_input(fmt::format("another tool has changed {} while rwheel was at work", package),
                           "run the command again once that tool has finished");
}

/// pip takes no lock, and fetching may have taken minutes.
void require_unchanged(const Change& change, const Installed& before, const Installed& now) {
    const auto folder_in = [](const Installed& installed, const spec::PackageName& name) {
        const Distribution* found = installed.find(name);
        return found != nullptr ? found->folder : base::Path();
    };
    for (const Installed* installed : {&before, &now}) {
        for (const Distribution& each : installed->distributions) {
            const bool is_concerned = base::has(change.removed, each.folder) ||
                                      std::ranges::count(change.added, each.name().to_string(), &Payload::owner) > 0;
            if (is_concerned && folder_in(before, each.name()) != folder_in(now, each.name())) {
                throw changed_meanwhile(each.name().to_string());
            }
        }
    }
}

} // namespace

Transaction::Transaction(const Environment& environment, State before, base::Reporter& reporter, const Mover& mover)
    : environment_(environment), reporter_(reporter), mover_(mover), before_(std::move(before)),
      journal_{.id = before_.next_id(), .folder = base::unique_token()} {
    before_.history.clear();
    before_.older_moves.clear();
}

Transaction::~Transaction() {
    try {
        if (is_open_) {
            // After a commit that failed, only the disk can tell how far it got.
            recover(environment_, saved_ ? *saved_ : State::load(environment_), reporter_, mover_);
        }
    } catch (const std::exception& error) {
        reporter_.warning(fmt::format("{}; the next rwheel command will put the environment in order", error.what()));
    }
}

void Transaction::move_checkout(Checkout checkout, const std::function<void()>& move) {
    is_open_ = true;
    journal_.write(environment_);
    Checkouts(environment_, work_folder(), reporter_).track(std::move(checkout), move);
}

void Transaction::stage(const Installed& installed, Change change, LinkMode link_mode) {
    constexpr std::uint64_t notable_copy = 1'000'000'000;
    const Installed now = Installed::scan(environment_, Installed::Requirements::Skipped);
    require_unchanged(change, installed, now);
    is_open_ = true;
    const FileChange files = assign_owners(std::move(change), environment_, now, reporter_);
    replaced_bytes_ = files.removed_bytes;
    journal_.swaps = plan_swaps(files, environment_);
    const std::uint64_t copied = env::stage(files.added, work_folder() / "new", link_mode);
    has_copied_much_ = copied >= notable_copy / 4;
    if (copied >= notable_copy && link_mode != LinkMode::Borrow) {
        reporter_.note(fmt::format("copied {} so that an edit here reaches no other environment; `--link-mode "
                                   "hardlink` would share it instead",
                                   base::format_bytes(copied)));
    }
    base::write_file(work_folder() / earlier_state_name, before_.to_json().dump());
    SetAside aside(environment_, reporter_);
    Switch(environment_, journal_, aside, mover_).prepare();
    journal_.write(environment_);
}

bool Transaction::extend(std::vector<Payload> added, LinkMode link_mode) {
    base::Reporter silent;
    const Installed now = Installed::scan(environment_, Installed::Requirements::Skipped);
    const FileChange files = assign_owners({{}, std::move(added)}, environment_, now, silent);
    Journal more{journal_.id, journal_.folder, plan_swaps(files, environment_)};
    if (std::ranges::any_of(more.swaps, &Swap::leaves)) {
        return false;
    }
    env::stage(files.added, work_folder() / "new", link_mode);
    // In front, so that they are the first to leave again.
    journal_.swaps.insert(journal_.swaps.begin(), more.swaps.begin(), more.swaps.end());
    journal_.write(environment_);
    SetAside aside(environment_, reporter_);
    Switch(environment_, more, aside, mover_).fill();
    return true;
}

void Transaction::apply() const {
    SetAside aside(environment_, reporter_);
    const Checkouts checkouts(environment_, work_folder(), reporter_);
    for (const Checkout& checkout : checkouts.list()) {
        checkouts.forward(checkout, aside);
    }
    Switch(environment_, journal_, aside, mover_).forward();
}

void Transaction::revert() const {
    const Interference interference = Interference::find(environment_, journal_);
    if (!interference.packages.empty()) {
        throw changed_meanwhile(base::join(interference.packages, ", "));
    }
    SetAside aside(environment_, reporter_);
    Switch(environment_, journal_, aside, mover_).backward(interference);
    const Checkouts checkouts(environment_, work_folder(), reporter_);
    for (const Checkout& checkout : checkouts.list()) {
        checkouts.backward(checkout, aside);
    }
}

void Transaction::commit(State state, HistoryEntry entry) {
    entry.work_folder = journal_.folder;
    entry.replaced_bytes = replaced_bytes_;
    state.record(std::move(entry));
    expire(state.history);
    state.save(environment_);
    saved_ = std::move(state);
}

void Transaction::roll_back() {
    recover(environment_, State::load(environment_), reporter_, mover_);
    is_open_ = false;
}

bool recover(const Environment& environment, const State& state, base::Reporter& reporter, const Mover& mover) {
    const base::DeferredInterrupts deferred;
    SetAside aside(environment, reporter);
    const auto journal = Journal::read(environment);
    const bool unfinished = journal && journal->id >= state.next_id();
    if (unfinished) {
        revert_for_good(environment, *journal, aside, reporter, mover);
    }
    if (journal) {
        base::remove_file(Journal::file_of(environment));
    }
    sweep(environment, state.history, aside);
    return unfinished;
}

bool is_undoable(const HistoryEntry& entry, const Environment& environment) {
    if (entry.former_venv) {
        return !entry.former_venv->empty() && VenvConfig::read(environment.root() / base::to_path(*entry.former_venv));
    }
    return !entry.work_folder.empty() && base::exists(work_folder_of(entry, environment) / earlier_state_name);
}

base::Path replaced_tree(const HistoryEntry& entry, const Environment& environment) {
    return work_folder_of(entry, environment) / "old";
}

State replaced_state(const HistoryEntry& entry, const Environment& environment) {
    return State::read(work_folder_of(entry, environment) / earlier_state_name);
}

Checkouts moved_checkouts(const HistoryEntry& entry, const Environment& environment, base::Reporter& reporter) {
    return {environment, work_folder_of(entry, environment), reporter};
}

base::Path make_unlisted_work_folder(const base::Path& work) {
    base::create_directories(work / "old");
    if (!base::exists(work / earlier_state_name)) {
        base::write_file(work / earlier_state_name, "");
    }
    return work / "old";
}

} // namespace rwheel::env
