#include "env/transaction.h"

#include "base/format.h"
#include "base/temp_directory.h"
#include "env/ownership.h"
#include "env/staging.h"
#include "env/swap_plan.h"

#include <algorithm>
#include <ranges>

namespace rwheel::env {
namespace {

constexpr std::size_t most_kept = 10;
constexpr std::uint64_t most_bytes_kept = std::uint64_t{2} << 30;
constexpr const char* earlier_state_name = "state.json";

/// The last transaction can always be undone, whatever its size; those before it, while they fit the limits.
void expire(std::vector<HistoryEntry>& history) {
    std::size_t count = 0;
    std::uint64_t bytes = 0;
    for (HistoryEntry& entry : std::views::reverse(history)) {
        if (entry.outcome != HistoryEntry::Outcome::Committed || entry.undoes != 0) {
            entry.work_folder.clear();
            continue;
        }
        bytes += count > 0 ? entry.replaced_bytes : 0;
        if (++count > most_kept || bytes > most_bytes_kept) {
            entry.work_folder.clear();
        }
    }
}

void try_to_remove(const base::Path& path) {
    try {
        base::remove_tree(path);
    } catch (const base::Error&) { // NOLINT(bugprone-empty-catch): Windows keeps a loaded DLL; a later run gets it
    }
}

void sweep(const Environment& environment, const std::vector<HistoryEntry>& history) {
    for (const base::DirectoryEntry& entry : base::list_directory(work_root(environment))) {
        if (std::ranges::count(history, entry.name, &HistoryEntry::work_folder) == 0) {
            try_to_remove(work_root(environment) / base::to_path(entry.name));
        }
    }
    for (const base::DirectoryEntry& entry : base::list_directory(environment.state_folder())) {
        if (entry.name.ends_with(".tmp")) {
            try_to_remove(environment.state_folder() / base::to_path(entry.name));
        }
    }
}

} // namespace

Transaction::Transaction(const Environment& environment, const Installed& installed, State before, Change change,
                         LinkMode link_mode, base::Reporter& reporter, const Mover& mover)
    : environment_(environment), reporter_(reporter), mover_(mover) {
    journal_ = {.id = before.next_id(), .folder = base::unique_token()};
    const base::Path work = work_root(environment) / journal_.folder;
    try {
        const FileChange files = settle_ownership(std::move(change), environment, installed, reporter);
        replaced_bytes_ = files.removed_bytes;
        journal_.swaps = plan_swaps(files, environment);
        stage(files.added, work / "new", link_mode);
        before.history.clear();
        base::write_file(work / earlier_state_name, before.to_json().dump());
        Switch(environment, journal_, mover).prepare();
        journal_.write(environment);
    } catch (...) {
        try_to_remove(Journal::file_of(environment));
        try_to_remove(work);
        throw;
    }
}

Transaction::~Transaction() {
    try {
        // After a commit that failed, only the disk can tell how far it got.
        if (!saved_) {
            saved_ = State::load(environment_);
        }
        recover(environment_, *saved_, mover_);
    } catch (const std::exception& error) {
        reporter_.warning(fmt::format("{}; the next rwheel command will put the environment in order", error.what()));
    }
}

void Transaction::apply() const {
    Switch(environment_, journal_, mover_).forward();
}

void Transaction::revert() const {
    Switch(environment_, journal_, mover_).backward();
}

void Transaction::commit(State state, HistoryEntry entry) {
    entry.work_folder = journal_.folder;
    entry.replaced_bytes = replaced_bytes_;
    state.record(std::move(entry));
    expire(state.history);
    state.save(environment_);
    saved_ = std::move(state);
}

bool recover(const Environment& environment, const State& state, const Mover& mover) {
    const auto journal = Journal::read(environment);
    const bool unfinished = journal && journal->id >= state.next_id();
    if (unfinished) {
        Switch(environment, *journal, mover).backward();
    }
    if (journal) {
        base::remove_file(Journal::file_of(environment));
    }
    sweep(environment, state.history);
    return unfinished;
}

Replaced replaced_by(const HistoryEntry& entry, const Environment& environment) {
    const base::Path work = work_root(environment) / base::to_path(entry.work_folder);
    Replaced replaced{{.owner = "the earlier packages", .folder = work / "old"},
                      State::read(work / earlier_state_name)};
    for (const std::string& path : base::list_files_below(replaced.files.folder)) {
        replaced.files.files.push_back({.path = path, .source = path});
    }
    return replaced;
}

} // namespace rwheel::env
