#include "env/transaction/erasure.h"

#include "base/text/format.h"
#include "env/packages/paths.h"
#include "env/transaction/ownership.h"
#include "env/transaction/set_aside.h"

#include <algorithm>
#include <set>

namespace rwheel::env {
namespace {

/// An empty folder would still import, as a namespace package.
void remove_emptied(std::string_view folder, const Environment& environment) {
    const Scheme& scheme = environment.scheme;
    for (; !folder.empty(); folder = parent_of(folder)) {
        const base::Path path = environment.root() / base::to_path(folder);
        const auto entries = base::list_directory(path);
        if (entries.size() == 1 && entries.front().name == bytecode_folder) {
            base::remove_tree(path / bytecode_folder);
        }
        const bool is_fixture = path == scheme.purelib || path == scheme.platlib || path == scheme.scripts;
        if (is_fixture || !base::remove_directory_if_empty(path)) {
            return;
        }
    }
}

} // namespace

void erase(std::vector<base::Path> removed, const Environment& environment, const Installed& installed,
           base::Reporter& reporter) {
    FileChange change = assign_owners({std::move(removed)}, environment, installed, reporter);
    std::vector<std::string>& paths = change.removed;
    std::erase_if(paths, [&](const std::string& path) {
        const auto info = base::entry_info(environment.root() / base::to_path(path));
        return !info || info->kind == base::FileKind::Directory;
    });
    const std::vector<std::string> users = users_files(environment.root(), paths, environment);
    std::erase_if(paths,
                  [kept = std::set(users.begin(), users.end())](const auto& path) { return kept.contains(path); });
    std::ranges::sort(paths, {}, [](const std::string& path) {
        return std::pair(is_record_folder(parent_of(path)), path.ends_with("/RECORD"));
    });

    std::set<std::string_view, std::greater<>> folders;
    for (const std::string& path : paths) {
        base::remove_file(environment.root() / base::to_path(path));
        folders.insert(parent_of(path));
    }
    for (const std::string_view folder : folders) {
        remove_emptied(folder, environment);
    }
    for (const Payload& restored : change.added) {
        for (const PlacedFile& file : restored.files) {
            const base::Path path = environment.root() / base::to_path(file.path);
            file.source.empty() ? base::write_file_atomically(path, file.content)
                                : base::copy_file_atomically(restored.folder / base::to_path(file.source), path);
        }
    }
    if (!users.empty()) {
        reporter.warning(
            fmt::format("left {} that you changed, such as `{}`", base::counted(users.size(), "file"), users.front()));
    }
}

} // namespace rwheel::env
