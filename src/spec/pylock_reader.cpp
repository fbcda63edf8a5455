#include "base/format.h"
#include "base/url_text.h"
#include "spec/filename.h"
#include "spec/pylock.h"
#include "spec/toml.h"

#include <algorithm>
#include <set>

namespace rwheel::spec {
namespace {

using base::Json;

template <typename Value>
std::vector<Value> parse_each(const Json& array) {
    std::vector<Value> values;
    for (const std::string& text : array.texts()) {
        values.push_back(*Value::parse(text));
    }
    return values;
}

class PackageReader {
public:
    explicit PackageReader(const std::string& location) : location_(location) {}

    [[nodiscard]] Pylock::Package read(const Json& table) const {
        Pylock::Package package{*PackageName::parse(table["name"].text())};
        if (!table["version"].is_null()) {
            package.version = *Version::parse(table["version"].text());
        }
        if (!table["marker"].is_null()) {
            package.marker = *Marker::parse(table["marker"].text());
        }
        package.requires_python = *SpecifierSet::parse_leniently(table["requires-python"].text());
        for (const Json& dependency : table["dependencies"].items()) {
            if (auto name = PackageName::parse(dependency["name"].text())) {
                package.dependencies.push_back(*std::move(name));
            }
        }
        package.index = table["index"].text();
        package.direct = read_direct(table);
        if (!table["sdist"].is_null()) {
            package.sdist = read_file(table["sdist"]);
        }
        for (const Json& wheel : table["wheels"].items()) {
            package.wheels.push_back(read_file(wheel));
        }
        if (package.direct.has_value() == (package.sdist || !package.wheels.empty())) {
            throw base::bad_input("it must have either `vcs`, `directory` or `archive`, or else `sdist` and `wheels`");
        }
        return package;
    }

private:
    [[nodiscard]] std::string url_of(const Json& table) const {
        const std::string& path = table["path"].text();
        if (path.empty() && table["url"].text().empty()) {
            throw base::bad_input("a source has neither `url` nor `path`");
        }
        if (path.empty()) {
            return table["url"].text();
        }
        return base::looks_like_url(location_)
                   ? location_.substr(0, location_.rfind('/') + 1) + path
                   : base::file_url(base::absolute_path(base::to_path(location_).parent_path() / base::to_path(path)));
    }

    [[nodiscard]] Pylock::File read_file(const Json& table) const {
        Pylock::File file{table["name"].text(), url_of(table)};
        file.name = file.name.empty() ? base::url_filename(file.url) : file.name;
        if (!table["size"].is_null()) {
            file.size = static_cast<std::uint64_t>(table["size"].integer());
        }
        for (const auto& [algorithm, hex] : table["hashes"].members()) {
            if (auto hash = FileHash::parse(algorithm + ":" + hex.text())) {
                file.hashes.insert(hash->algorithm == "sha256" ? file.hashes.begin() : file.hashes.end(), *hash);
            }
        }
        if (file.hashes.empty() && !table["hashes"].members().empty()) {
            throw base::bad_input(fmt::format("{} has no valid hash of a known algorithm", file.name));
        }
        return file;
    }

    static DirectUrl source_at(const std::string& url, const Json& table) {
        const std::string& subdirectory = table["subdirectory"].text();
        return *DirectUrl::parse(subdirectory.empty() ? url
                                                      : url + "#subdirectory=" + base::percent_encode(subdirectory));
    }

    [[nodiscard]] std::optional<DirectUrl> read_direct(const Json& table) const {
        if (const Json& vcs = table["vcs"]; !vcs.is_null()) {
            DirectUrl source =
                source_at(fmt::format("{}+{}@{}", vcs["type"].text(), url_of(vcs), vcs["commit-id"].text()), vcs);
            source.commit = source.revision;
            return source;
        }
        if (const Json& directory = table["directory"]; !directory.is_null()) {
            DirectUrl source = source_at(url_of(directory), directory);
            source.editable = directory["editable"].boolean();
            return source;
        }
        if (const Json& archive = table["archive"]; !archive.is_null()) {
            DirectUrl source = source_at(url_of(archive), archive);
            const Pylock::File file = read_file(archive);
            source.hashes = file.hashes;
            source.size = file.size;
            return source;
        }
        return std::nullopt;
    }

    const std::string& location_;
};

Pylock read_lock(const Json& root, const std::string& location) {
    if (root["lock-version"].is_null()) {
        throw base::bad_input("it has no `lock-version`, so it is no lock", "write one with `rwheel lock`");
    }
    if (const auto version = Version::parse(root["lock-version"].text()); !version || version->release_at(0) != 1) {
        throw base::bad_input(fmt::format("`lock-version` is `{}`, and rwheel reads 1.x", root["lock-version"].text()));
    }
    Pylock lock{*SpecifierSet::parse(root["requires-python"].text()), parse_each<Marker>(root["environments"]),
                parse_each<PackageName>(root["extras"]), parse_each<PackageName>(root["default-groups"])};
    for (const Json& table : root["packages"].items()) {
        try {
            lock.packages.push_back(PackageReader(location).read(table));
        } catch (const base::Error& error) {
            throw error.within(fmt::format("package `{}`", table["name"].text()));
        }
    }
    return lock;
}

const Pylock::File* best_file(const Pylock::Package& package, const Target& target, const FormatControl& formats) {
    const Pylock::File* best = package.sdist && formats.allows_source(package.name) ? &*package.sdist : nullptr;
    std::optional<std::size_t> best_rank;
    for (const Pylock::File& file : package.wheels) {
        const auto rank = target.tags().rank(WheelFilename::parse(file.name)->tags);
        if (rank && (!best_rank || rank < best_rank) && formats.allows_wheel(package.name)) {
            best = &file;
            best_rank = rank;
        }
    }
    return best;
}

base::Error not_for(const Target& target, const std::string& problem) {
    return base::not_found(
        fmt::format("the lock is not for {}: {}", target, problem),
        "lock again for this machine, or name the lock's with --python-version and --python-platform");
}

} // namespace

base::Result<Pylock> Pylock::parse(std::string_view text, const std::string& location) {
    const std::string shown = base::without_credentials(location);
    const auto root = parse_toml(text, shown);
    if (!root) {
        return root.error();
    }
    try {
        return read_lock(*root, location);
    } catch (const base::Error& error) {
        return error.within(shown);
    }
}

std::vector<UserRequirement> Pylock::select(const Target& target, const FormatControl& formats,
                                            const MarkerSelection& selection) const {
    const auto holds = [&](const Marker& marker) { return marker.evaluate(target.markers(), selection); };
    if (!requires_python.contains(target.python().base_version())) {
        throw not_for(target, fmt::format("it needs Python {}", requires_python));
    }
    if (!environments.empty() && std::ranges::none_of(environments, holds)) {
        throw not_for(target, "it needs " + base::join(environments, ", or "));
    }
    std::vector<UserRequirement> selected;
    std::set<PackageName> names;
    for (const Package& package : packages) {
        if (!holds(package.marker)) {
            continue;
        }
        if (!names.insert(package.name).second) {
            throw base::bad_input(fmt::format("the lock has two entries for {} that both apply", package.name));
        }
        if (!supports_python(package.requires_python, target.python())) {
            throw not_for(target, fmt::format("{} needs Python {}", package.name, package.requires_python));
        }
        UserRequirement& requirement =
            selected.emplace_back(UserRequirement{.name = package.name, .source = package.direct});
        if (package.direct) {
            requirement.hashes = package.direct->hashes;
            continue;
        }
        const File* file = best_file(package, target, formats);
        if (file == nullptr) {
            throw not_for(target, fmt::format("it has no file of {} that can be used", package.name));
        }
        requirement.specifier =
            SpecifierSet::pin(package.version             ? *package.version
                              : is_wheel_name(file->name) ? WheelFilename::parse(file->name)->version
                                                          : SdistFilename::parse(file->name, package.name)->version);
        requirement.source = DirectUrl{.url = file->url, .hashes = file->hashes, .size = file->size};
        requirement.hashes = file->hashes;
        requirement.locked_index = package.index;
    }
    return selected;
}

} // namespace rwheel::spec
