#include "ops/undo/owners.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "ops/records/requests.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

std::set<std::string> all_owners(const env::State& state) {
    std::set<std::string> owners;
    for (const env::HistoryEntry& entry : state.history) {
        if (entry.stands() && !entry.former_venv) {
            owners.insert(entry.owner);
        }
    }
    for (const auto& [owner, moves] : state.older_moves) {
        owners.insert(owner);
    }
    for (const auto& [name, requests] : state.requested) {
        std::ranges::transform(requests, std::inserter(owners, owners.end()), &env::UserRequest::owner);
    }
    owners.erase("");
    return owners;
}

} // namespace

std::set<std::string> owners_meant(const std::string& word, const env::State& state) {
    const base::Path typed = (base::to_path(word) / "").lexically_normal().parent_path();
    const base::Path named = base::real_path(base::absolute_path(typed));
    const std::string end = "/" + base::to_portable_text(typed);
    std::map<base::Path, std::set<std::string>> by_path;
    std::map<base::Path, std::set<std::string>> by_end;
    for (const std::string& owner : all_owners(state)) {
        for (const base::Path& path : {base::to_path(owner), folder_of_owner(owner)}) {
            if (owner == word || (path.is_absolute() && base::real_path(path) == named)) {
                by_path[named].insert(owner);
            } else if (base::to_portable_text(path).ends_with(end)) {
                by_end[path].insert(owner);
            }
        }
    }
    if (!by_path.empty() || base::exists(named) || by_end.empty()) {
        return by_path[named];
    }
    if (by_end.size() > 1) {
        std::vector<std::string> paths;
        std::ranges::transform(by_end, std::back_inserter(paths),
                               [](const auto& it) { return base::to_text(it.first); });
        throw base::bad_input(fmt::format("`{}` may mean {}", word, base::join(paths, " or ")),
                              fmt::format("give the whole path, as in `rwheel undo \"{}\"`", paths.front()));
    }
    return by_end.begin()->second;
}

} // namespace rwheel::ops
