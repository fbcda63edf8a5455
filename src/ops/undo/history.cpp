#include "ops/undo/history.h"

#include "base/fs/files.h"
#include "env/transaction/environment_lock.h"
#include "env/transaction/ownership.h"
#include "env/transaction/transaction.h"

namespace rwheel::ops {

std::vector<PastTransaction> history(const env::Environment& environment) {
    std::vector<PastTransaction> past;
    for (env::HistoryEntry& entry : env::State::load(environment).history) {
        const bool undoable = env::is_undoable(entry, environment);
        past.push_back({std::move(entry), undoable});
    }
    return past;
}

std::uint64_t forget_replaced_files(const Context& context, const env::Environment& environment) {
    env::EnvironmentLock lock(environment, context.reporter());
    env::State state = lock.take_state();
    std::uint64_t bytes = 0;
    for (env::HistoryEntry& entry : state.history) {
        bytes += env::is_undoable(entry, environment) ? entry.replaced_bytes : 0;
        entry.work_folder.clear();
    }
    // Saving comes last and may fail, as this is what people run when the disk is full.
    env::recover(environment, state, context.reporter());
    bytes += env::prune_shadowed(environment);
    base::try_on_disk([&] { state.save(environment); });
    return bytes;
}

void forget_history(const Context& context, const env::Environment& environment, bool made_uv_lock) {
    const base::Path folder = environment.state_folder();
    if (!base::exists(folder)) {
        return;
    }
    forget_replaced_files(context, environment);
    {
        const env::EnvironmentLock lock(environment, context.reporter());
        if (made_uv_lock) {
            base::remove_file(environment.root() / env::EnvironmentLock::uv_lock_name);
        }
        for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
            const base::Path path = folder / base::to_path(entry.name);
            entry.kind == base::FileKind::Directory ? base::remove_directory_if_empty(path) : base::remove_file(path);
        }
    }
    base::remove_directory_if_empty(folder);
}

} // namespace rwheel::ops
