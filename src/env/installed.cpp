#include "env/installed.h"

#include "base/file.h"
#include "base/format.h"
#include "base/json.h"
#include "base/text.h"

#include <algorithm>

namespace rwheel::env {
namespace {

using base::Path;

/// A description can be a thousand times as long as the fields before it.
std::string read_fields(const Path& path) {
    const base::File file = base::File::open_to_read(path);
    std::string text;
    for (std::size_t wanted = 8192;; wanted *= 8) {
        text.resize(wanted);
        text.resize(file.read_at(0, text));
        if (text.size() < wanted || spec::Headers::is_complete(text)) {
            return text;
        }
    }
}

std::optional<spec::DirectUrl> read_direct_url(const Path& folder) {
    const auto text = base::read_file_if_present(folder / "direct_url.json");
    if (const auto json = text ? std::optional(base::Json::parse(*text)) : std::nullopt; json && *json) {
        if (auto url = spec::DirectUrl::from_json(**json)) {
            return std::move(url).value();
        }
    }
    return std::nullopt;
}

std::optional<Distribution> read_distribution(const Path& folder, bool inherited) {
    const bool egg = folder.extension() == ".egg-info";
    const Path file = egg && base::is_file(folder) ? folder : folder / (egg ? "PKG-INFO" : "METADATA");
    if (!base::is_file(file)) {
        return std::nullopt;
    }
    auto metadata = spec::CoreMetadata::parse_installed(read_fields(file));
    if (!metadata) {
        return std::nullopt;
    }
    Distribution distribution{std::move(metadata).value(), folder, read_direct_url(folder), std::nullopt, inherited};
    if (const std::string_view filler = distribution.metadata.headers.first(Distribution::marker_field);
        !filler.empty()) {
        if (auto name = spec::PackageName::parse(filler)) {
            distribution.satisfied_by = std::move(name).value();
        }
    }
    return distribution;
}

/// System package managers leave RECORD out on purpose, to keep others from removing their files.
bool was_cut_short(const Distribution& distribution, const Environment& environment) {
    if (distribution.inherited || distribution.folder.extension() != ".dist-info" ||
        base::exists(distribution.folder / "RECORD")) {
        return false;
    }
    const std::string installer = distribution.installer();
    return installer == "pip" || installer == "uv" ||
           (installer.empty() && environment.kind != Environment::Kind::System);
}

Debris incomplete(const Path& folder) {
    Debris debris{Debris::Kind::Incomplete, folder};
    const std::string stem = base::to_text(folder.stem());
    if (const auto parts = base::split_once(stem, '-')) {
        const auto name = spec::PackageName::parse(parts->first);
        const auto version = spec::Version::parse(parts->second);
        debris.name = name ? std::optional(*name) : std::nullopt;
        debris.version = version ? std::optional(*version) : std::nullopt;
    }
    return debris;
}

void scan_folder(const Path& site, bool inherited, const Environment& environment, Installed& installed) {
    for (const base::DirectoryEntry& entry : base::list_directory(site)) {
        const bool dist_info = entry.name.ends_with(".dist-info");
        const bool stash =
            (entry.name.starts_with('~') || entry.name.starts_with(".tmp")) && entry.kind == base::FileKind::Directory;
        if (!stash && !dist_info && !entry.name.ends_with(".egg-info")) {
            continue;
        }
        const Path path = site / base::to_path(entry.name);
        auto distribution = stash ? std::nullopt : read_distribution(path, inherited);
        if (distribution && !was_cut_short(*distribution, environment)) {
            installed.distributions.push_back(std::move(*distribution));
        } else if (!inherited && (stash || dist_info)) {
            installed.debris.push_back(stash ? Debris{Debris::Kind::Stash, path} : incomplete(path));
        }
    }
}

/// Keeps the distribution of each name that Python would find, unless the environment itself is in two minds.
void keep_one_of_each(Installed& installed) {
    std::vector<Distribution> all = std::exchange(installed.distributions, {});
    std::ranges::stable_sort(all, {}, &Distribution::name);
    const auto is_own = [](const Distribution& d) { return !d.inherited && d.folder.extension() == ".dist-info"; };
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
    const std::string list = base::read_file_if_present(folder / "installed-files.txt").value_or("");
    std::vector<wheel::RecordEntry> entries;
    for (const std::string_view line : base::split_lines(list)) {
        entries.push_back({base::to_portable_text((folder.filename() / base::to_path(line)).lexically_normal())});
    }
    return entries;
}

std::string Distribution::installer() const {
    return std::string(base::trim(base::read_file_if_present(folder / "INSTALLER").value_or("")));
}

bool Distribution::is_requested() const {
    return base::exists(folder / "REQUESTED");
}

std::string Distribution::to_string() const {
    return fmt::format("{}=={}", name(), version());
}

Installed Installed::scan(const Environment& environment) {
    std::vector<Path> folders{environment.scheme.purelib};
    const auto add = [&](const Path& folder) {
        const auto is_same = [&](const Path& other) {
            return other == folder || base::real_path(other) == base::real_path(folder);
        };
        if (std::ranges::none_of(folders, is_same)) {
            folders.push_back(folder);
        }
    };
    add(environment.scheme.platlib);
    const std::size_t own = folders.size();
    if (environment.kind != Environment::Kind::Target) {
        std::ranges::for_each(environment.interpreter.site_folders, add);
    }

    Installed installed;
    for (std::size_t i = 0; i < folders.size(); ++i) {
        scan_folder(folders[i], i >= own, environment, installed);
    }
    keep_one_of_each(installed);
    return installed;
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
