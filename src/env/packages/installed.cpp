#include "env/packages/installed.h"

#include "base/fs/file.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "env/packages/legacy.h"
#include "env/packages/paths.h"
#include "env/packages/sites.h"
#include "env/packages/stashes.h"
#include "spec/metadata.h"

#include <algorithm>
#include <span>

namespace rwheel::env {
namespace {

using base::Path;

/// `extension` would build a path of its own each time.
bool is_dist_info(const Path& record) {
    static const Path extension = ".dist-info";
    return record.native().ends_with(extension.native());
}

/// A description can be a thousand times as long as the fields before it.
std::string read_fields(const Path& path, std::uint64_t size) {
    const base::File file = base::File::open_to_read(path);
    std::string text;
    for (std::uint64_t wanted = 4096;; wanted *= 4) {
        text.resize(std::min(wanted, size));
        text.resize(file.read_at(0, text));
        if (wanted >= size || spec::Headers::is_complete(text)) {
            return text;
        }
    }
}

/// The name and the version nearly always lead, and all of a placeholder's fields fit in as few bytes.
base::Result<spec::CoreMetadata> read_identity(const Path& path, std::uint64_t size) {
    constexpr std::uint64_t usually_enough = 512;
    if (size > usually_enough) {
        const std::string start = read_fields(path, usually_enough);
        if (auto identity =
                spec::CoreMetadata::parse_identity(std::string_view(start).substr(0, start.rfind('\n') + 1))) {
            return identity;
        }
    }
    return spec::CoreMetadata::parse_identity(read_fields(path, size));
}

std::optional<spec::DirectUrl> read_direct_url(const Path& folder) {
    if (const base::Json json = base::read_json_or_null(folder / "direct_url.json"); !json.is_null()) {
        // conda's names the folder that its package was built in.
        const std::string installer = base::read_file_if_present(folder / "INSTALLER").value_or("");
        if (auto url = spec::DirectUrl::from_json(json); url && !installer.starts_with("conda")) {
            return std::move(url).value();
        }
    }
    return std::nullopt;
}

Path metadata_file(const Path& record) {
    if (is_dist_info(record)) {
        return record / "METADATA";
    }
    const Path folder = metadata_folder(record);
    return folder.extension() == ".egg-info" && base::is_file(folder) ? folder : folder / "PKG-INFO";
}

std::optional<Distribution> read_distribution(const Path& folder, bool inherited,
                                              Installed::Requirements requirements) {
    const Path file = metadata_file(folder);
    const auto info = base::file_info(file);
    if (!info || info->kind != base::FileKind::File) {
        return std::nullopt;
    }
    auto metadata = requirements == Installed::Requirements::Read
                        ? spec::CoreMetadata::parse_installed(read_fields(file, info->size))
                        : read_identity(file, info->size);
    if (!metadata) {
        return std::nullopt;
    }
    Distribution distribution{std::move(metadata).value(), folder, read_direct_url(folder), std::nullopt, inherited};
    if (const auto source = is_dist_info(folder) ? std::nullopt : linked_source(folder)) {
        distribution.direct_url = {
            {.kind = spec::DirectUrl::Kind::Directory, .url = base::file_url(*source), .editable = true}};
    }
    if (const std::string_view variant = distribution.metadata.headers.first(Distribution::placeholder_field);
        !variant.empty()) {
        if (auto name = spec::PackageName::parse(variant)) {
            distribution.satisfied_by = std::move(name).value();
        }
    }
    return distribution;
}

/// System package managers leave RECORD out on purpose, to keep others from removing their files.
bool was_cut_short(const Distribution& distribution, const Environment& environment) {
    if (distribution.inherited || !is_dist_info(distribution.folder) || base::exists(distribution.folder / "RECORD")) {
        return false;
    }
    const std::string installer = distribution.installer();
    return installer == "pip" || installer == "uv" ||
           (installer.empty() && environment.kind != Environment::Kind::System);
}

Debris incomplete(const Path& folder) {
    RecordName name = RecordName::of(base::to_portable_text(folder));
    return {Debris::Kind::Incomplete, folder, std::move(name.package), std::move(name.version)};
}

void scan_site(const Site& site, const Environment& environment, Installed::Requirements requirements,
               Installed& installed) {
    constexpr std::size_t worth_a_thread = 24;
    const std::vector<Path>& folders = site.records;
    std::vector<std::optional<Distribution>> found(folders.size());
    const auto read = [&](std::size_t i) {
        const auto failure =
            base::try_on_disk([&] { found[i] = read_distribution(folders[i], site.inherited, requirements); });
        if (failure && !site.inherited) {
            throw base::Error(*failure);
        }
        if (found[i] && was_cut_short(*found[i], environment)) {
            found[i].reset();
        }
    };
    const auto threads = std::clamp<std::size_t>(folders.size() / worth_a_thread, 1, base::processor_count());
    base::parallel_for(folders.size(), read, static_cast<unsigned>(threads));

    installed.distributions.reserve(installed.distributions.size() + found.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (found[i]) {
            installed.distributions.push_back(std::move(*found[i]));
        } else if (!site.inherited && is_dist_info(folders[i])) {
            installed.debris.push_back(incomplete(folders[i]));
        }
    }
    for (const Path& stash : installers_stashes(site)) {
        installed.debris.push_back({Debris::Kind::Stash, stash});
    }
}

/// Keeps the distribution of each name that Python would find, unless the environment itself is in two minds.
void keep_one_of_each(Installed& installed) {
    std::vector<Distribution> all = std::exchange(installed.distributions, {});
    std::ranges::stable_sort(all, {}, &Distribution::name);
    installed.distributions.reserve(all.size());
    const auto is_own = [](const Distribution& d) { return !d.inherited && is_dist_info(d.folder); };
    for (auto first = all.begin(); first != all.end();) {
        const auto last = std::ranges::upper_bound(first, all.end(), first->name(), {}, &Distribution::name);
        const bool cut_short = std::ranges::count(installed.debris, first->name(), &Debris::name) > 0;
        if (std::count_if(first, last, is_own) > (cut_short ? 0 : 1)) {
            for (auto each = first; each != last; ++each) {
                if (is_own(*each)) {
                    installed.debris.push_back({Debris::Kind::Duplicate, each->folder, each->name(), each->version()});
                }
            }
        } else {
            std::copy_if(std::next(first), last, std::back_inserter(installed.hidden),
                         [](const Distribution& it) { return !it.inherited; });
            installed.distributions.push_back(std::move(*first));
        }
        first = last;
    }
}

} // namespace

std::vector<wheel::RecordEntry> recorded_files(const Path& folder) {
    if (const auto text = base::read_file_if_present(folder / "RECORD")) {
        auto entries = wheel::parse_record(*text);
        return entries ? std::move(entries).value() : std::vector<wheel::RecordEntry>{};
    }
    const auto list = base::read_file_if_present(folder / "installed-files.txt");
    if (!list) {
        return folder.extension() == ".egg-info" ? top_level_files(folder) : std::vector<wheel::RecordEntry>();
    }
    std::vector<wheel::RecordEntry> entries;
    for (const std::string_view line : base::split_lines(*list)) {
        entries.push_back({base::to_portable_text((folder.filename() / base::to_path(line)).lexically_normal())});
    }
    return entries;
}

RecordName RecordName::of(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const auto parts = base::split_once(name.substr(0, name.rfind('.')), '-');
    if (!parts || !name.ends_with(".dist-info")) {
        return {};
    }
    const auto package = spec::PackageName::parse(parts->first);
    const auto version = spec::Version::parse(parts->second);
    return {package ? std::optional(*package) : std::nullopt, version ? std::optional(*version) : std::nullopt};
}

bool Distribution::is_for_another(const spec::Target& target) const {
    const auto fields = spec::Headers::parse(base::read_file_if_present(folder / "WHEEL").value_or(""));
    const std::vector<std::string_view> listed = fields.all("Tag");
    return !listed.empty() && std::ranges::all_of(listed, [&](std::string_view text) {
        const auto tags = spec::Tag::parse(text);
        return tags && !target.tags().rank(*tags);
    });
}

std::string Distribution::installer() const {
    return std::string(base::trim(base::read_file_if_present(folder / "INSTALLER").value_or("")));
}

Path Distribution::location() const {
    return linked_source(folder).value_or(site());
}

bool Distribution::is_removable() const {
    return base::exists(folder / "RECORD") || folder.extension() == ".egg" || folder.extension() == ".egg-link" ||
           (folder.extension() == ".egg-info" &&
            (base::exists(folder / "installed-files.txt") || base::exists(folder / "top_level.txt")));
}

bool Distribution::has_lost_archive() const {
    const auto file = direct_url && direct_url->kind == spec::DirectUrl::Kind::Archive
                          ? base::file_url_path(direct_url->url)
                          : std::nullopt;
    bool is_lost = file.has_value();
    // The packager's drive letter may here be that of an empty card reader, which is an error to look at.
    base::try_on_disk([&] { is_lost = is_lost && !base::is_file(*file); });
    return is_lost;
}

bool Distribution::is_requested() const {
    return base::exists(folder / "REQUESTED");
}

std::string Distribution::to_string() const {
    return fmt::format("{}=={}", name(), version());
}

Installed Installed::scan(const Environment& environment, Requirements requirements) {
    Installed installed;
    bool is_ahead = true;
    for (const Site& site : list_sites(environment)) {
        scan_site(site, environment, requirements, installed);
        is_ahead = is_ahead && site.inherited;
        for (Distribution& it : is_ahead ? std::span(installed.distributions) : std::span<Distribution>()) {
            it.comes_first = true;
        }
    }
    keep_one_of_each(installed);
    return installed;
}

std::string Installed::fingerprint(const Environment& environment) {
    std::string text;
    for (const Site& site : list_sites(environment)) {
        text += site.records.empty() && site.inherited
                    ? ""
                    : fmt::format("{} {}\n", base::to_text(site.folder), site.stashes.size());
        for (const Path& folder : site.records) {
            // The folder's own time tells of a file that has come or gone.
            const base::FileInfo own = base::file_info(folder).value_or(base::FileInfo());
            const base::FileInfo metadata = base::file_info(metadata_file(folder)).value_or(base::FileInfo());
            text += fmt::format("{} {} {} {}\n", base::to_text(folder.filename()), own.modified_ns, metadata.size,
                                metadata.modified_ns);
        }
    }
    return text;
}

const Distribution* Installed::find(const spec::PackageName& name) const {
    const auto found = std::ranges::lower_bound(distributions, name, {}, &Distribution::name);
    return found != distributions.end() && found->name() == name ? &*found : nullptr;
}

std::string UnmetRequirement::to_string() const {
    spec::Requirement plain = requirement;
    plain.marker = {};
    return fmt::format("{} {} requires {}, but {} installed", dependent->name(), dependent->version(), plain,
                       found != nullptr ? fmt::format("{} is", found->version()) : "it is not");
}

std::vector<UnmetRequirement> unmet_requirements(const Installed& installed, const spec::Target& target) {
    std::vector<UnmetRequirement> unmet;
    for (const Distribution& dependent : installed.distributions) {
        for (const spec::Requirement& requirement : dependent.metadata.requirements) {
            const Distribution* found = installed.find(requirement.name);
            if (requirement.marker.evaluate(target.markers()) &&
                (found == nullptr || !requirement.specifier.contains(found->version()))) {
                unmet.push_back({&dependent, requirement, found});
            }
        }
    }
    return unmet;
}

} // namespace rwheel::env
