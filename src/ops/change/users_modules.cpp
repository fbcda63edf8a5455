#include "ops/change/users_modules.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/paths.h"
#include "env/packages/wheel_layout.h"

namespace rwheel::ops {
namespace {

/// The module, package or script that a file is a part of.
std::string module_holding(std::string_view path, const std::string& scripts) {
    const auto top = base::split_once(path, '/');
    if (!top || path.starts_with(scripts)) {
        return std::string(path);
    }
    return top->first == env::bytecode_folder ? env::source_of_bytecode(top->second) : std::string(top->first);
}

} // namespace

void spare_users_modules(const LockedEnvironment& place, env::Change& change) {
    const env::Environment& environment = place.environment;
    const std::string scripts = env::prefix_of(environment, environment.scheme.scripts);
    std::map<std::string, bool> is_users;
    for (const env::Distribution& distribution : place.installed.distributions) {
        for (const wheel::RecordEntry& row :
             distribution.inherited ? std::vector<wheel::RecordEntry>() : distribution.files()) {
            // pip lists its scripts as they lay before it moved them here.
            const std::size_t start = std::min(row.path.rfind(scripts), row.path.size());
            const bool is_moved = row.path.starts_with("../");
            is_users.emplace(env::file_key(module_holding(row.path.substr(is_moved ? start : 0), scripts)), false);
        }
    }
    for (env::Payload& payload : change.added) {
        env::leave_out(payload, [&](const env::PlacedFile& file) {
            const std::string module = module_holding(file.path, scripts);
            const auto [known, is_new] = is_users.try_emplace(env::file_key(module));
            const base::Path path = is_new ? environment.root() / base::to_path(module) : base::Path();
            if (is_new && !env::is_record_folder(module) && base::entry_info(path)) {
                known->second = true;
                place.context.reporter().warning(
                    fmt::format("`{}` is there already, and is no package's, so {} is installed without its own; "
                                "`--upgrade` replaces it",
                                base::to_text(path), payload.owner));
            }
            return known->second;
        });
    }
}

} // namespace rwheel::ops
