#include "env/switch.h"

#include "base/error.h"
#include "base/files.h"
#include "env/paths.h"

#include <ranges>
#include <set>

namespace rwheel::env {
namespace {

using base::FileKind;
using base::Path;

/// Removes what importing compiled for sources that are leaving.
void remove_bytecode(const Path& root, const std::vector<Swap>& swaps) {
    std::set<std::string> sources;
    std::set<std::string_view> folders;
    for (const Swap& swap : swaps) {
        if (swap.arrives && swap.path.ends_with(".py")) {
            sources.insert(swap.path);
            folders.insert(parent_of(swap.path));
        }
    }
    for (const std::string_view folder : folders) {
        const Path cache = root / base::to_path(folder) / bytecode_folder;
        for (const base::DirectoryEntry& entry : base::list_directory(cache)) {
            if (sources.contains(std::string(folder) + (folder.empty() ? "" : "/") + source_of_bytecode(entry.name))) {
                base::remove_file(cache / base::to_path(entry.name));
            }
        }
        base::remove_directory_if_empty(cache);
    }
}

} // namespace

void Mover::rename(const Path& from, const Path& to) const {
    base::rename(from, to);
}

const Mover& Mover::real() {
    static const Mover mover;
    return mover;
}

Switch::Switch(const Environment& environment, const Journal& journal, const Mover& mover)
    : journal_(journal), mover_(mover), root_(environment.root()),
      work_(work_root(environment) / base::to_path(journal.folder)) {}

void Switch::prepare() const {
    base::write_file(work_ / "clearing", "");
    std::set<std::string_view> folders;
    for (const Swap& swap : journal_.swaps) {
        if (swap.leaves && folders.insert(parent_of(swap.path)).second) {
            base::create_directories((work_ / "old" / base::to_path(swap.path)).parent_path());
        }
    }
}

void Switch::forward() const {
    for (const Swap& swap : journal_.swaps) {
        if (const Path path = base::to_path(swap.path); swap.leaves) {
            move(root_ / path, work_ / "old" / path);
        }
    }
    mover_.rename(work_ / "clearing", work_ / "filling");
    for (const Swap& swap : std::views::reverse(journal_.swaps)) {
        if (const Path path = base::to_path(swap.path); swap.arrives) {
            move(work_ / "new" / path, root_ / path);
        }
    }
}

void Switch::backward() const {
    if (base::exists(work_ / "filling")) {
        // Nothing old is in the environment now, so whatever is at these paths is new.
        for (const Swap& swap : journal_.swaps) {
            if (const Path path = base::to_path(swap.path); swap.arrives) {
                move(root_ / path, work_ / "new" / path);
            }
        }
        remove_bytecode(root_, journal_.swaps);
        mover_.rename(work_ / "filling", work_ / "clearing");
        base::sync_directory(work_);
    }
    for (const Swap& swap : std::views::reverse(journal_.swaps)) {
        if (const Path path = base::to_path(swap.path); swap.leaves) {
            move(work_ / "old" / path, root_ / path);
        }
    }
}

/// What is absent has been moved already, and a folder merges with the part of it that has.
void Switch::move(const Path& from, const Path& to) const {
    const auto source = base::entry_info(from);
    if (!source) {
        return;
    }
    try {
        mover_.rename(from, to);
        return;
    } catch (const base::Error&) {
        // No folder can be renamed out of a lower layer of a container, nor on Windows with a file open in it.
        base::create_directories(source->kind == FileKind::Directory ? to : to.parent_path());
        const bool other_disk =
            source->kind == FileKind::File && source->device != base::file_info(to.parent_path())->device;
        if (source->kind != FileKind::Directory && !other_disk) {
            mover_.rename(from, to);
            return;
        }
    }
    if (source->kind == FileKind::File) {
        base::copy_file_atomically(from, to);
        base::remove_file(from);
        return;
    }
    for (const base::DirectoryEntry& entry : base::list_directory(from)) {
        move(from / base::to_path(entry.name), to / base::to_path(entry.name));
    }
    base::remove_directory_if_empty(from);
}

} // namespace rwheel::env
