#include "env/shadowed.h"

#include "base/files.h"
#include "base/hash.h"
#include "env/installed.h"

#include <set>

namespace rwheel::env {

base::Path shadow_folder(const Environment& environment) {
    return environment.state_folder() / "shadowed";
}

std::string shadow_name(std::string_view hash) {
    // A hash is text from a wheel, so it is hashed again to make a safe name.
    return base::sha256(hash).hex();
}

std::uint64_t prune_shadowed(const Environment& environment) {
    std::set<std::string> unclaimed;
    for (base::DirectoryEntry& entry : base::list_directory(shadow_folder(environment))) {
        unclaimed.insert(std::move(entry.name));
    }
    if (unclaimed.empty()) {
        return 0;
    }
    for (const Distribution& distribution : Installed::scan(environment).distributions) {
        for (const wheel::RecordEntry& row : distribution.files()) {
            unclaimed.erase(shadow_name(row.hash));
        }
    }
    std::uint64_t bytes = 0;
    for (const std::string& name : unclaimed) {
        const base::Path path = shadow_folder(environment) / base::to_path(name);
        bytes += base::entry_info(path)->size;
        base::remove_tree(path);
    }
    return bytes;
}

} // namespace rwheel::env
