#include "env/transaction/earlier_files.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "env/packages/paths.h"
#include "env/transaction/listed_files.h"
#include "env/transaction/transaction.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace rwheel::env {
namespace {

using Keys = std::set<std::string>;

/// `record` is a `.dist-info` or `.egg-info` below `tree`.
void add_listed(const base::Path& tree, const std::string& record, const Environment& environment, Keys& keys) {
    for (const wheel::RecordEntry& row : listed_files(tree, record, environment)) {
        keys.insert(file_key(row.path));
    }
    for (const std::string& name : base::list_files_below(tree / base::to_path(record))) {
        keys.insert(file_key(fmt::format("{}/{}", record, name)));
    }
}

/// Bytecode belongs to whom its source does.
std::string key_of_source(std::string_view path) {
    const std::string_view folder = parent_of(path);
    return file_key(folder.ends_with(bytecode_folder)
                        ? std::string(folder.substr(0, folder.size() - bytecode_folder.size())) +
                              source_of_bytecode(path.substr(folder.size() + 1))
                        : std::string(path));
}

} // namespace

std::vector<Payload> earlier_files(const std::vector<HistoryEntry>& entries, const std::set<spec::PackageName>& leaving,
                                   const Installed& installed, const Environment& environment) {
    // What the entries from this place on replaced of a package stood only for a while, and does not come back.
    std::map<spec::PackageName, std::size_t> passing_from;
    for (const spec::PackageName& name : leaving) {
        passing_from.emplace(name, 0);
    }
    std::vector<Payload> payloads;
    std::map<spec::PackageName, Keys> passing;
    Keys returning;
    for (const HistoryEntry& entry : std::views::reverse(entries)) {
        Payload& payload = payloads.emplace_back(Payload{
            .owner = "the earlier packages", .folder = replaced_tree(entry, environment), .is_environments_own = true});
        for (const std::string& path : base::list_files_below(payload.folder)) {
            payload.files.push_back({.path = path, .source = path});
            if (const auto name = RecordName::of(parent_of(path)).package; name && path.ends_with("/RECORD")) {
                add_listed(payload.folder, std::string(parent_of(path)), environment,
                           passing_from.contains(*name) ? passing[*name] : returning);
            }
        }
        for (const spec::PackageName& name : entry.names()) {
            passing_from.emplace(name, payloads.size());
        }
    }
    std::map<std::string, std::size_t> dropped_from;
    for (const auto& [name, first] : passing_from) {
        // A later entry may have overwritten a file of the release that is there now.
        if (const Distribution* it = installed.find(name); it != nullptr && !it->inherited && first < entries.size()) {
            add_listed(environment.root(), environment.relative(it->folder), environment, passing[name]);
        }
        for (const std::string& key : passing[name]) {
            std::size_t& from = dropped_from.try_emplace(key, first).first->second;
            from = std::min(from, first);
        }
    }
    for (std::size_t i = 0; i < payloads.size(); ++i) {
        std::erase_if(payloads[i].files, [&](const PlacedFile& file) {
            const auto dropped = dropped_from.find(key_of_source(file.path));
            return dropped != dropped_from.end() && dropped->second <= i && !returning.contains(file_key(file.path));
        });
    }
    // Of two with one file, the later wins.
    std::ranges::reverse(payloads);
    return payloads;
}

} // namespace rwheel::env
