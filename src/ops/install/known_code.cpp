#include "ops/install/known_code.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "ops/install/index_pins.h"
#include "resolver/lookup.h"
#include "spec/filename.h"
#include "wheel/sdist.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using backend::KnownCode;

bool is_module_file(std::string_view path) {
    return path.ends_with(".py") || path.ends_with(".so") || path.ends_with(".pyd");
}

// Wheels of one release for two Pythons differ in what is compiled, and a few modules may be generated. So one will do.

bool has_known_code(const KnownCode& known, const wheel::StoredWheel& wheel) {
    return std::ranges::any_of(wheel.files,
                               [&](const wheel::StoredFile& it) { return known.hashes.contains(it.hash.view()); });
}

bool has_known_code(const KnownCode& known, const base::Path& folder) {
    return std::ranges::any_of(base::list_files_below(folder), [&](const std::string& name) {
        const base::Path file = folder / base::to_path(name);
        return is_module_file(name) && base::is_file(file) &&
               known.hashes.contains(wheel::record_hash(base::hash_file(file)));
    });
}

/// The file of the installed version that is most like the installed one, at the place that lists `artifact`.
std::optional<index::File> likest_file(const Context& context, const Request& request, const KnownCode& known,
                                       const resolver::Artifact& artifact) {
    const std::vector<index::Location> given = backend::all_locations(request.indexes());
    const auto place = std::ranges::find(given, artifact.file->index, &index::Location::url);
    const spec::PackageName& name = artifact.name.value();
    const index::Location location = place != given.end() ? *place : *index::Location::simple(artifact.file->index);
    std::optional<index::File> likest;
    int best = -1;
    for (const index::File& file : context.client().page(location, name).files()) {
        const auto wheel = spec::WheelFilename::parse(file.filename);
        const auto is_installed = [&](const spec::Tag& tag) {
            return base::contains(known.wheel_fields, tag.to_string());
        };
        const int likeness = !wheel ? 0 : std::ranges::any_of(wheel->tags, is_installed) ? 2 : 1;
        const auto version = resolver::version_in(file.filename, name);
        if (version && version->without_local() == known.version.without_local() && likeness > best) {
            likest = file;
            best = likeness;
        }
    }
    return likest;
}

bool has_known_code(const Context& context, const KnownCode& known, const index::File& file) {
    if (spec::is_wheel_name(file.filename)) {
        return has_known_code(known, context.client().fetch_wheels({{file}}).front());
    }
    const base::TempDirectory scratch = context.cache().temp_directory("source");
    return has_known_code(known, wheel::unpack_sdist(context.client().download({{file}}).front().path, scratch.path()));
}

/// Another version, or a build for another Python, may share nothing. Then the installed release speaks for its place.
template <typename Content>
void require_proof(const Context& context, const Request& request, const resolver::Artifact& artifact,
                   const Content& content) {
    const bool is_listed = artifact.name && !artifact.direct && artifact.file && !artifact.file->index.empty();
    const auto found = is_listed ? request.known_code.find(*artifact.name) : request.known_code.end();
    if (found == request.known_code.end() || request.own_indexes.contains(found->first)) {
        return;
    }
    const KnownCode& known = *found->second;
    if (known.hashes.empty() || has_known_code(known, content)) {
        return;
    }
    const auto likest = likest_file(context, request, known, artifact);
    if (likest && has_known_code(context, known, *likest)) {
        return;
    }
    base::Error error = base::not_found(
        fmt::format("{} has none of the code of the installed {} {}, so it may be a stranger's",
                    base::redacted(likest ? likest->url : artifact.url()), found->first, known.version),
        fmt::format("name the place that {0} came from with --extra-index-url or --find-links, or first run `rwheel "
                    "uninstall {0}`",
                    found->first));
    error.culprits = {found->first.to_string()};
    throw error;
}

} // namespace

void doubt_source(const env::Distribution& installed, const gpu::Catalogue& catalogue, Request& request) {
    if ((installed.installer() == env::installer_name && !installed.direct_url) ||
        is_placed_by_catalogue(catalogue, installed.name())) {
        return;
    }
    KnownCode known{installed.version(), base::read_file_if_present(installed.folder / "WHEEL").value_or("")};
    for (wheel::RecordEntry& row : installed.files()) {
        if (is_module_file(row.path) && !row.path.starts_with("..") && row.size > 0 &&
            row.hash.starts_with("sha256=")) {
            known.hashes.insert(std::move(row.hash));
        }
    }
    request.known_code.insert_or_assign(installed.name(), std::make_shared<const KnownCode>(std::move(known)));
}

void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact,
                        const wheel::StoredWheel& wheel) {
    require_proof(context, request, artifact, wheel);
}

void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact,
                        const base::Path& source_folder) {
    require_proof(context, request, artifact, source_folder);
}

} // namespace rwheel::ops
