#include "env/transaction/set_aside.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/installed.h"
#include "env/packages/paths.h"
#include "env/packages/stashes.h"
#include "env/transaction/listed_files.h"

#include <algorithm>
#include <unordered_map>

namespace rwheel::env {
namespace {

using base::Path;

/// What RECORD files say of paths from the environment's root.
class RecordedFiles {
public:
    explicit RecordedFiles(const Environment& environment) : environment_(environment) {}

    /// `record` is a `.dist-info` or `.egg-info`, from `tree`.
    void add(const Path& tree, std::string_view record) {
        const Path folder = tree / base::to_path(record);
        const auto list = base::file_info(folder / (record.ends_with(".egg-info") ? "installed-files.txt" : "RECORD"));
        if (list) {
            for (const wheel::RecordEntry& row : listed_files(tree, record, environment_)) {
                rows_.emplace(file_key(row.path), Row{row, list->modified_ns});
            }
        }
    }

    [[nodiscard]] bool lists(const std::string& path) const { return rows_.contains(file_key(path)); }

    [[nodiscard]] bool vouch_for(const Path& tree, const std::string& path) const {
        const auto [first, last] = rows_.equal_range(file_key(path));
        const Path file = tree / base::to_path(path);
        const auto info = base::entry_info(file);
        return !info || std::any_of(first, last, [&](const auto& entry) {
            const auto& [row, written_ns] = entry.second;
            if (row.hash.starts_with("sha")) {
                return info->kind == base::FileKind::File && wheel::has_recorded_hash(file, row.hash);
            }
            return info->modified_ns <= written_ns;
        });
    }

private:
    struct Row {
        wheel::RecordEntry entry;
        std::int64_t written_ns;
    };

    const Environment& environment_;
    std::unordered_multimap<std::string, Row> rows_;
};

/// Bytecode, and the scripts that any venv gets.
bool is_disposable(const std::string& path, const std::string& scripts) {
    return parent_of(path).ends_with(bytecode_folder) ||
           (path.starts_with(scripts) && is_pip_script(path.substr(scripts.size())));
}

/// What an installer that was cut short had moved aside.
void drop_stashed(std::vector<std::string>& paths, const Path& tree, const Environment& environment) {
    const std::string prefix = prefix_of(environment, environment.scheme.purelib);
    Site site{.folder = environment.scheme.purelib};
    for (const base::DirectoryEntry& entry : base::list_directory(tree / base::to_path(prefix))) {
        if (is_stash_name(entry.name) && entry.kind == base::FileKind::Directory) {
            site.stashes.push_back(tree / base::to_path(prefix + entry.name));
        }
    }
    for (const Path& stash : installers_stashes(site)) {
        const std::string start = prefix + base::to_text(stash.filename()) + '/';
        std::erase_if(paths, [&](const std::string& path) { return path.starts_with(start); });
    }
}

void drop_vouched(std::vector<std::string>& paths, const Path& tree, const RecordedFiles& records) {
    base::parallel_for(paths.size(), [&](std::size_t i) {
        if (records.vouch_for(tree, paths[i])) {
            paths[i].clear();
        }
    });
    std::erase(paths, "");
}

bool are_alike(const Path& one, const Path& other) {
    const auto left = base::entry_info(one);
    const auto right = base::entry_info(other);
    if (!left || !right || left->kind != right->kind || left->size != right->size) {
        return false;
    }
    return left->kind == base::FileKind::File      ? base::hash_file(one).hex() == base::hash_file(other).hex()
           : left->kind == base::FileKind::Symlink ? base::link_target(one) == base::link_target(other)
                                                   : left->modified_ns == right->modified_ns;
}

} // namespace

std::vector<std::string> users_files(const Path& tree, std::vector<std::string> paths, const Environment& environment) {
    RecordedFiles records(environment);
    for (const std::string& path : paths) {
        if (path.ends_with(".dist-info/RECORD") || path.ends_with(".egg-info/installed-files.txt")) {
            records.add(tree, parent_of(path));
        }
    }
    drop_stashed(paths, tree, environment);
    const std::string scripts = prefix_of(environment, environment.scheme.scripts);
    std::erase_if(paths, [&](const std::string& path) {
        // Installers leave some of their own notes out of RECORD.
        return is_disposable(path, scripts) || (is_record_folder(parent_of(path)) && !records.lists(path));
    });
    drop_vouched(paths, tree, records);
    if (paths.empty()) {
        return paths;
    }
    // One distribution may have overwritten another's.
    RecordedFiles installed(environment);
    for (const Distribution& each : Installed::scan(environment, Installed::Requirements::Skipped).distributions) {
        if (!each.inherited) {
            installed.add(environment.root(), environment.relative(each.folder));
        }
    }
    drop_vouched(paths, tree, installed);
    return paths;
}

SetAside::~SetAside() {
    if (!taken_.empty()) {
        reporter_.warning(fmt::format("set aside {} that you added or changed, such as `{}`, in `{}`",
                                      base::counted(taken_.size(), "file"), taken_.front(), base::to_text(folder_)));
    }
}

void SetAside::take(const Path& file, const std::string& path) {
    if (folder_.empty()) {
        const std::string time = base::replace_all(base::format_time(base::unix_time()), ":", "");
        folder_ = environment_.state_folder() / folder_name / time;
    }
    Path place = folder_ / base::to_path(path);
    while (base::entry_info(place)) {
        place += "~";
    }
    base::move_tree(file, place);
    taken_.push_back(path);
}

void SetAside::take_from(const Path& tree) {
    for (const std::string& path : users_files(tree, base::list_files_below(tree), environment_)) {
        // `undo` has put it back.
        if (!are_alike(tree / base::to_path(path), environment_.root() / base::to_path(path))) {
            take(tree / base::to_path(path), path);
        }
    }
}

} // namespace rwheel::env
