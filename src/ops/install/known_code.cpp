#include "ops/install/known_code.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "ops/install/index_pins.h"
#include "resolver/lookup.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Wheels of one release for two Pythons differ in what is compiled, and a few modules may be generated. So one will
/// do.
template <typename HasAny>
void require_any(const Request& request, const resolver::Artifact& artifact, const HasAny& has_any) {
    const auto known =
        artifact.name && !artifact.direct ? request.known_code.find(*artifact.name) : request.known_code.end();
    if (known == request.known_code.end() || known->second.hashes->empty() ||
        request.own_indexes.contains(known->first) ||
        resolver::version_in(artifact.file->filename, known->first) != known->second.version ||
        has_any(*known->second.hashes)) {
        return;
    }
    base::Error error = base::not_found(
        fmt::format("{} has none of the code of the installed {} {}, so it may be a stranger's",
                    base::redacted(artifact.url()), known->first, known->second.version),
        fmt::format("name the place that {0} came from with --extra-index-url or --find-links, or first run `rwheel "
                    "uninstall {0}`",
                    known->first));
    error.culprits = {known->first.to_string()};
    throw error;
}

} // namespace

void doubt_source(const env::Distribution& installed, const gpu::Catalogue& catalogue, Request& request) {
    if ((installed.installer() == env::installer_name && !installed.direct_url) ||
        is_placed_by_catalogue(catalogue, installed.name())) {
        return;
    }
    auto hashes = std::make_shared<std::set<std::string, std::less<>>>();
    for (wheel::RecordEntry& row : installed.files()) {
        if (row.path.ends_with(".py") && !row.path.starts_with("..") && row.size > 0 &&
            row.hash.starts_with("sha256=")) {
            hashes->insert(std::move(row.hash));
        }
    }
    request.known_code.insert_or_assign(installed.name(), backend::KnownCode{installed.version(), std::move(hashes)});
}

void require_known_code(const Request& request, const resolver::Artifact& artifact, const wheel::StoredWheel& wheel) {
    require_any(request, artifact, [&](const auto& hashes) {
        return std::ranges::any_of(wheel.files,
                                   [&](const wheel::StoredFile& it) { return hashes.contains(it.hash.view()); });
    });
}

void require_known_code(const Request& request, const resolver::Artifact& artifact, const base::Path& source_folder) {
    require_any(request, artifact, [&](const auto& hashes) {
        return std::ranges::any_of(base::list_files_below(source_folder), [&](const std::string& name) {
            const base::Path file = source_folder / base::to_path(name);
            return name.ends_with(".py") && base::is_file(file) &&
                   hashes.contains(wheel::record_hash(base::hash_file(file)));
        });
    });
}

} // namespace rwheel::ops
