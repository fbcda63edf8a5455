#include "env/transaction/switch.h"

#include "base/error.h"
#include "base/fs/files.h"
#include "env/packages/paths.h"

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

Switch::Switch(const Environment& environment, const Journal& journal, SetAside& aside, const Mover& mover)
    : journal_(journal), aside_(aside), mover_(mover), root_(environment.root()),
      work_(journal.work_folder(environment)) {}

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
        if (swap.leaves) {
            move(swap.path, root_, work_ / "old");
        }
    }
    mover_.rename(work_ / "clearing", work_ / "filling");
    fill();
}

void Switch::fill() const {
    for (const Swap& swap : std::views::reverse(journal_.swaps)) {
        if (swap.arrives) {
            move(swap.path, work_ / "new", root_);
        }
    }
}

void Switch::backward(const Interference& interference) const {
    if (base::exists(work_ / "filling")) {
        // Nothing old is in the environment now.
        for (const Swap& swap : journal_.swaps) {
            if (swap.arrives) {
                move(swap.path, root_, work_ / "new", interference.staying);
            }
        }
        remove_bytecode(root_, journal_.swaps);
        mover_.rename(work_ / "filling", work_ / "clearing");
        base::sync_directory(work_);
    }
    std::set<std::string> spared = interference.not_returning;
    spared.insert(interference.staying.begin(), interference.staying.end());
    for (const Swap& swap : std::views::reverse(journal_.swaps)) {
        if (swap.leaves) {
            move(swap.path, work_ / "old", root_, spared);
        }
    }
}

/// What is absent has been moved already, and a folder merges with the part of it that has.
void Switch::move(const std::string& path, const Path& from, const Path& to,
                  const std::set<std::string>& spared) const {
    const Path source = from / base::to_path(path);
    const Path target = to / base::to_path(path);
    const auto info = base::entry_info(source);
    if (!info || spared.contains(file_key(path))) {
        return;
    }
    const bool is_folder = info->kind == FileKind::Directory;
    // No swap has two things for one place, so the one in the environment was put there by somebody else.
    if (base::entry_info(target) && !(is_folder && base::is_directory(target)) && to != work_ / "old") {
        aside_.take(root_ / base::to_path(path), path);
        if (from == root_) {
            return;
        }
    }
    const auto next = spared.lower_bound(file_key(path) + '/');
    const bool holds_spared = is_folder && next != spared.end() && next->starts_with(file_key(path) + '/');
    if (!holds_spared && move_whole(source, target)) {
        return;
    }
    for (const base::DirectoryEntry& entry : base::list_directory(source)) {
        move(path + '/' + entry.name, from, to, spared);
    }
    base::remove_directory_if_empty(source);
}

bool Switch::move_whole(const Path& source, const Path& target) const {
    if (!base::try_on_disk([&] { mover_.rename(source, target); })) {
        return true;
    }
    // No folder can be renamed out of a lower layer of a container, nor on Windows with a file open in it.
    const base::FileInfo info = base::entry_info(source).value();
    base::create_directories(info.kind == FileKind::Directory ? target : target.parent_path());
    if (info.kind == FileKind::File && info.device != base::file_info(target.parent_path())->device) {
        base::copy_file_atomically(source, target);
        base::remove_file(source);
    } else if (info.kind != FileKind::Directory) {
        mover_.rename(source, target);
    }
    return info.kind != FileKind::Directory;
}

} // namespace rwheel::env
