#include "env/packages/stashes.h"

#include "base/fs/files.h"
#include "env/packages/installed.h"
#include "env/packages/paths.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace rwheel::env {
namespace {

/// pip writes over the start of the name, and keeps its length: `torch` becomes `~orch`, or if that is taken `~-rch`.
bool is_pip_stash_of(std::string_view stash, std::string_view name) {
    std::size_t start = 1;
    while (start < stash.size() && start < name.size() && stash.substr(start) != name.substr(start)) {
        ++start;
    }
    return stash.size() == name.size() && start < stash.size() && !name.starts_with('~') &&
           stash.substr(0, start).find_first_not_of("-~.=%0123456789") == std::string_view::npos;
}

/// uv makes `.tmp` and six random letters or digits, for one file on its way in. A word is nobody's random name.
bool is_uv_stash(const base::Path& folder, std::string_view name) {
    const std::string_view random = name.substr(4);
    return random.size() == 6 && std::ranges::all_of(random, [](unsigned char c) { return std::isalnum(c) != 0; }) &&
           std::ranges::any_of(random.substr(1), [](unsigned char c) { return std::isupper(c) != 0; }) &&
           base::list_directory(folder).size() <= 1;
}

/// pip may have stopped before or after it moved the record too.
std::set<std::string> recorded_folders(const Site& site) {
    std::set<std::string> names;
    for (const auto* records : {&site.records, &site.stashes}) {
        for (const base::Path& record : *records) {
            if (record.extension() != ".dist-info") {
                continue;
            }
            for (const wheel::RecordEntry& row : recorded_files(record)) {
                names.insert(row.path.substr(0, row.path.find('/')));
            }
        }
    }
    return names;
}

} // namespace

std::vector<base::Path> installers_stashes(const Site& site) {
    if (site.inherited || site.stashes.empty()) {
        return {};
    }
    const std::vector<base::DirectoryEntry> neighbours = base::list_directory(site.folder);
    std::optional<std::set<std::string>> recorded;
    std::vector<base::Path> found;
    std::ranges::copy_if(site.stashes, std::back_inserter(found), [&](const base::Path& folder) {
        const std::string name = base::to_text(folder.filename());
        if (!name.starts_with('~')) {
            return is_uv_stash(folder, name);
        }
        const auto is_original = [&](const std::string& it) { return is_pip_stash_of(name, it); };
        return is_record_folder(name) || std::ranges::any_of(neighbours, is_original, &base::DirectoryEntry::name) ||
               std::ranges::any_of(recorded ? *recorded : recorded.emplace(recorded_folders(site)), is_original);
    });
    return found;
}

} // namespace rwheel::env
