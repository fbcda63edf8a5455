#include "ops/records/known_code.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "ops/records/index_pins.h"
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

using Hashes = decltype(KnownCode::hashes);

Hashes hashes_in(const wheel::StoredWheel& wheel) {
    Hashes hashes;
    for (const wheel::StoredFile& file : wheel.files) {
        hashes.emplace(file.hash.view());
    }
    return hashes;
}

Hashes hashes_in(const base::Path& source_folder) {
    Hashes hashes;
    for (const std::string& name : base::list_files_below(source_folder)) {
        if (const base::Path file = source_folder / base::to_path(name); is_module_file(name) && base::is_file(file)) {
            hashes.insert(wheel::record_hash(base::hash_file(file)));
        }
    }
    return hashes;
}

Hashes hashes_in(const Context& context, const index::File& file) {
    if (spec::is_wheel_name(file.filename)) {
        return hashes_in(context.client().fetch_wheels({{file}}).front());
    }
    const base::TempDirectory scratch = context.cache().temp_directory("source");
    return hashes_in(wheel::unpack_sdist(context.client().download({{file}}).front().path, scratch.path()));
}

/// With those of its files in site-packages whose paths `counts` accepts.
KnownCode code_of(const env::Distribution& installed, bool (*counts)(std::string_view)) {
    KnownCode known{installed.version(), base::read_file_if_present(installed.folder / "WHEEL").value_or("")};
    for (wheel::RecordEntry& row : installed.files()) {
        if (counts(row.path) && !row.path.starts_with("..") && row.size > 0 && row.hash.starts_with("sha256=")) {
            if (row.path.ends_with(".py")) {
                known.python_sizes.emplace(row.hash, row.size.value_or(0));
            }
            known.hashes.insert(std::move(row.hash));
        }
    }
    return known;
}

/// Wheels of one release for two Pythons differ in what is compiled, and a few modules may be generated. But two
/// projects may share one that only has a version. So most of the Python will do, or with none, one compiled module.
bool has_known_code(const KnownCode& known, const Hashes& hashes) {
    std::uint64_t shared = 0;
    std::uint64_t other = 0;
    for (const auto& [hash, size] : known.python_sizes) {
        (hashes.contains(hash) ? shared : other) += size;
    }
    return known.python_sizes.empty()
               ? std::ranges::any_of(hashes, [&](const std::string& it) { return known.hashes.contains(it); })
               : shared > other;
}

enum class Likeness { Sdist, OtherWheel, SameTag };

Likeness likeness_of(const index::File& file, const KnownCode& known) {
    const auto wheel = spec::WheelFilename::parse(file.filename);
    const auto is_installed = [&](const spec::Tag& tag) { return base::contains(known.wheel_fields, tag.to_string()); };
    return !wheel                                           ? Likeness::Sdist
           : std::ranges::any_of(wheel->tags, is_installed) ? Likeness::SameTag
                                                            : Likeness::OtherWheel;
}

std::vector<index::File> files_of(const index::Listing& page, const spec::PackageName& name,
                                  const spec::Version& version) {
    std::vector<index::File> files = page.files();
    std::erase_if(files, [&](const index::File& file) {
        const auto listed = resolver::version_in(file.filename, name);
        return !listed || listed->without_local() != version.without_local();
    });
    return files;
}

/// The wheel with its tags. Without one it was built from the sdist, or is a private build of what a wheel has.
std::vector<index::File> likest_among(const std::vector<index::File>& files, const KnownCode& known) {
    std::map<Likeness, index::File> last;
    for (const index::File& file : files) {
        last.insert_or_assign(likeness_of(file, known), file);
    }
    std::vector<index::File> likest;
    for (const auto& [likeness, file] : last) {
        if (likeness == Likeness::SameTag || !last.contains(Likeness::SameTag)) {
            likest.push_back(file);
        }
    }
    return likest;
}

bool any_has_code(const Context& context, const std::vector<index::File>& files, const KnownCode& known) {
    return std::ranges::any_of(files,
                               [&](const index::File& it) { return has_known_code(known, hashes_in(context, it)); });
}

bool has_archive(const std::vector<index::File>& files, const std::vector<spec::FileHash>& archive) {
    return std::ranges::any_of(files, [&](const index::File& it) {
        return std::ranges::find_first_of(it.hashes, archive) != it.hashes.end();
    });
}

/// The files of the installed version that are most like the installed one, at the place that lists `artifact`.
std::vector<index::File> likest_files(const Context& context, const Request& request, const KnownCode& known,
                                      const resolver::Artifact& artifact) {
    const std::vector<index::Location> given = backend::all_locations(request.options.indexes());
    const auto place = std::ranges::find(given, artifact.file->index, &index::Location::url);
    const spec::PackageName& name = artifact.name.value();
    const index::Location location = place != given.end() ? *place : *index::Location::simple(artifact.file->index);
    return likest_among(files_of(context.client().page(location, name), name, known.version), known);
}

/// Another version, or a build for another Python, may share nothing. Then the installed release speaks for its place.
void require_proof(const Context& context, const Request& request, const resolver::Artifact& artifact,
                   const std::function<Hashes()>& content) {
    const bool is_listed = artifact.name && !artifact.direct && artifact.file && !artifact.file->index.empty();
    const auto found = is_listed ? request.goal.known_code.find(*artifact.name) : request.goal.known_code.end();
    if (found == request.goal.known_code.end() || request.goal.own_indexes.contains(found->first)) {
        return;
    }
    const KnownCode& known = *found->second;
    if (known.hashes.empty() || has_known_code(known, content())) {
        return;
    }
    const auto likest = likest_files(context, request, known, artifact);
    if (any_has_code(context, likest, known)) {
        return;
    }
    base::Error error = base::not_found(
        fmt::format("{} lacks the code of the installed {} {}, so it may be a stranger's",
                    base::redacted(likest.empty() ? artifact.url() : likest.front().url), found->first, known.version),
        fmt::format("name the place that {0} came from with --extra-index-url or --find-links, or first run `rwheel "
                    "uninstall {0}`",
                    found->first));
    error.culprits = {found->first.to_string()};
    throw error;
}

} // namespace

void doubt_source(const env::Distribution& installed, const catalogue::Catalogue& catalogue, Goal& goal, bool first) {
    if ((installed.installer() == env::installer_name && !installed.direct_url && !installed.inherited) ||
        is_placed_by_catalogue(catalogue, installed.name())) {
        return;
    }
    KnownCode known = code_of(installed, is_module_file);
    known.is_proved_first = first;
    goal.known_code.insert_or_assign(installed.name(), std::make_shared<const KnownCode>(std::move(known)));
}

std::function<bool(const index::Listing&)> proof_of_lost_archive(const Context& context,
                                                                 const env::Distribution& installed) {
    const auto is_content = [](std::string_view path) { return !base::contains(path, ".dist-info/"); };
    const auto is_python = [](std::string_view path) { return path.ends_with(".py"); };
    // Copies, as `python switch` moves the environment before it asks.
    return [context, name = installed.name(), archive = installed.direct_url.value().hashes,
            whole = code_of(installed, is_content),
            python = code_of(installed, is_python).hashes](const index::Listing& page) {
        const std::vector<index::File> files = files_of(page, name, whole.version);
        if (has_archive(files, archive)) {
            return true;
        }
        // Only where there is no such wheel has an installer had to build one.
        const bool has_wheel = std::ranges::any_of(
            files, [&](const index::File& it) { return likeness_of(it, whole) == Likeness::SameTag; });
        const Hashes& needed = has_wheel ? whole.hashes : python;
        return !needed.empty() && std::ranges::any_of(files, [&](const index::File& it) {
            return likeness_of(it, whole) == (has_wheel ? Likeness::SameTag : Likeness::Sdist) &&
                   std::ranges::includes(hashes_in(context, it), needed);
        });
    };
}

std::function<bool(const index::Listing&)> proof_of_project(const Context& context,
                                                            const env::Distribution& installed) {
    return [context, name = installed.name(), archive = installed.direct_url.value_or(spec::DirectUrl()).hashes,
            known = code_of(installed, is_module_file)](const index::Listing& page) {
        const std::vector<index::File> files = files_of(page, name, known.version);
        return !files.empty() && (known.hashes.empty() || has_archive(files, archive) ||
                                  any_has_code(context, likest_among(files, known), known));
    };
}

void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact) {
    require_proof(context, request, artifact, [&] { return hashes_in(context, artifact.file.value()); });
}

void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact,
                        const wheel::StoredWheel& wheel) {
    require_proof(context, request, artifact, [&] { return hashes_in(wheel); });
}

void require_known_code(const Context& context, const Request& request, const resolver::Artifact& artifact,
                        const base::Path& source_folder) {
    require_proof(context, request, artifact, [&] { return hashes_in(source_folder); });
}

} // namespace rwheel::ops
