#include "spec/uv_lock.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/limits.h"
#include "spec/toml.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

using base::Json;

class UvLockReader {
public:
    UvLockReader(const Json& root, base::Path folder)
        : root_(root), tables_(root["package"].items()), folder_(std::move(folder)) {}

    UvLock read() {
        if (root_["version"].integer() != 1) {
            throw base::bad_input(fmt::format("its `version` is {}, and rwheel reads 1", root_["version"].dump()),
                                  "upgrade rwheel, or add `--upgrade` to resolve without the lock");
        }
        if (tables_.size() > max_uv_lock_packages) {
            throw base::bad_input(fmt::format("it has more than {} packages", max_uv_lock_packages));
        }
        UvLock lock{.requires_python = SpecifierSet::parse(root_["requires-python"].text()).value(),
                    .manifest = root_["manifest"],
                    .revision = root_["revision"].integer(),
                    .options = root_["options"],
                    .conflicts = root_["conflicts"]};
        for (const std::string& text : root_["required-markers"].texts()) {
            lock.required_environments.push_back(Marker::parse(text).value());
        }
        for (const std::string& text : root_["supported-markers"].texts()) {
            lock.environments.push_back(Marker::parse(text).value());
        }
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            places_[tables_[i]["name"].text()].push_back(i);
        }
        for (const Json& table : tables_) {
            try {
                lock.packages.push_back(read_package(table));
            } catch (const base::Error& error) {
                throw error.within(fmt::format("package `{}`", table["name"].text()));
            }
        }
        // These are requirements and not edges, so a name that has several versions leads to each by its markers.
        for (const auto& [group, requirements] : root_["manifest"]["dependency-groups"].members()) {
            std::vector<UvLock::Edge>& edges = lock.groups[PackageName::parse(group).value()];
            for (const Json& requirement : requirements.items()) {
                add_edges_by_name(requirement, edges);
            }
        }
        return lock;
    }

private:
    [[nodiscard]] std::string url_of(const std::string& place) const {
        return base::looks_like_url(place) ? place
                                           : base::file_url(base::absolute_path(folder_ / base::to_path(place)));
    }

    [[nodiscard]] Pylock::File read_file(const Json& table, const std::string& registry) const {
        const std::string& path = table["path"].text();
        const std::string place = path.empty() ? table["url"].text() : fmt::format("{}/{}", registry, path);
        if (place.empty()) {
            throw base::bad_input("a file has neither `url` nor `path`");
        }
        Pylock::File file{.url = url_of(place)};
        file.name = table["filename"].text().empty() ? base::url_filename(file.url) : table["filename"].text();
        if (!table["size"].is_null()) {
            file.size = static_cast<std::uint64_t>(table["size"].integer());
        }
        if (!table["hash"].is_null()) {
            file.hashes = {FileHash::parse(table["hash"].text()).value()};
        }
        return file;
    }

    /// `https://host/repo?subdirectory=python&rev=v1#COMMIT`.
    static DirectUrl read_git(std::string_view text) {
        const auto [rest, commit] = base::split_once(text, '#').value_or(std::pair(text, ""));
        const auto [url, query] = base::split_once(rest, '?').value_or(std::pair(rest, ""));
        if (!FileHash::parse(fmt::format("sha1:{}", commit)) && !FileHash::parse(fmt::format("sha256:{}", commit))) {
            throw base::bad_input("its git source does not end in the whole hash of a commit");
        }
        std::string fragment;
        for (const std::string_view field : base::split(query, '&')) {
            fragment = field.starts_with("subdirectory=") ? fmt::format("#{}", field) : fragment;
        }
        DirectUrl source = DirectUrl::parse(fmt::format("git+{}@{}{}", url, commit, fragment)).value();
        source.commit = commit;
        return source;
    }

    void read_source(const Json& table, UvLock::Package& package) const {
        const Json& source = table["source"];
        Pylock::Package& files = package.files;
        if (const std::string& registry = source["registry"].text(); !registry.empty()) {
            files.index = url_of(registry);
            if (!table["sdist"].is_null()) {
                files.sdist = read_file(table["sdist"], registry);
            }
            for (const Json& wheel : table["wheels"].items()) {
                files.wheels.push_back(read_file(wheel, registry));
            }
        } else if (!source["git"].is_null()) {
            files.direct = read_git(source["git"].text());
        } else if (const std::string folder = source["editable"].text() + source["directory"].text(); !folder.empty()) {
            files.direct = {
                .kind = DirectUrl::Kind::Directory, .url = url_of(folder), .editable = !source["editable"].is_null()};
            package.folder = base::file_url_path(files.direct->url).value_or(base::Path());
        } else if (const std::string file = source["url"].text() + source["path"].text(); !file.empty()) {
            const std::string& inner = source["subdirectory"].text();
            files.direct =
                DirectUrl::parse(url_of(file) + (inner.empty() ? "" : "#subdirectory=" + base::percent_encode(inner)))
                    .value();
            const Json& stated = table["wheels"].items().empty() ? table["sdist"] : table["wheels"].items().front();
            if (!stated["hash"].is_null()) {
                files.direct->hashes = {FileHash::parse(stated["hash"].text()).value()};
            }
        } else if (!source["virtual"].is_null()) {
            package.is_virtual = true;
            package.folder = base::absolute_path(folder_ / base::to_path(source["virtual"].text()));
        } else {
            throw base::bad_input("its `source` is of no known kind");
        }
    }

    static UvLock::Edge edge_to(std::size_t place, const Json& table, std::string_view extras_key) {
        UvLock::Edge edge{place};
        for (const std::string& extra : table[extras_key].texts()) {
            edge.extras.push_back(PackageName::parse(extra).value());
        }
        edge.marker = table["marker"].is_null() ? Marker() : Marker::parse(table["marker"].text()).value();
        return edge;
    }

    void add_edges_by_name(const Json& requirement, std::vector<UvLock::Edge>& edges) {
        for (const std::size_t place : places_[requirement["name"].text()]) {
            const UvLock::Edge edge = edge_to(place, requirement, "extras");
            const auto forks = tables_[place]["resolution-markers"].texts();
            for (const std::string& fork : forks) {
                edges.push_back({place, edge.extras, edge.marker.and_also(Marker::parse(fork).value())});
            }
            if (forks.empty()) {
                edges.push_back(edge);
            }
        }
    }

    std::vector<UvLock::Edge> read_edges(const Json& array) {
        std::vector<UvLock::Edge> edges;
        for (const Json& table : array.items()) {
            const std::vector<std::size_t>& named = places_[table["name"].text()];
            const auto found = std::ranges::find_if(named, [&](std::size_t it) {
                return (table["version"].is_null() || table["version"].text() == tables_[it]["version"].text()) &&
                       (table["source"].is_null() || table["source"].dump() == tables_[it]["source"].dump());
            });
            if (found == named.end()) {
                throw base::bad_input(fmt::format("it needs `{}`, which the lock lacks", table["name"].text()));
            }
            edges.push_back(edge_to(*found, table, "extra"));
        }
        return edges;
    }

    UvLock::Package read_package(const Json& table) {
        UvLock::Package package{.files = {PackageName::parse(table["name"].text()).value()},
                                .dependencies = read_edges(table["dependencies"]),
                                .metadata = table["metadata"]};
        if (!table["version"].is_null()) {
            package.files.version = Version::parse(table["version"].text()).value();
        }
        read_source(table, package);
        if (!package.files.version && !package.files.index.empty()) {
            throw base::bad_input("it has no `version`");
        }
        for (const auto& [extra, edges] : table["optional-dependencies"].members()) {
            package.extras[PackageName::parse(extra).value()] = read_edges(edges);
        }
        for (const auto& [group, edges] : table["dev-dependencies"].members()) {
            package.groups[PackageName::parse(group).value()] = read_edges(edges);
        }
        return package;
    }

    const Json& root_;
    const Json::Array& tables_;
    base::Path folder_;
    std::map<std::string, std::vector<std::size_t>> places_;
};

} // namespace

base::Result<UvLock> UvLock::parse(std::string_view text, const base::Path& file) {
    const std::string shown = base::to_text(file);
    const std::string otherwise = "delete it and run `uv lock`, or add `--upgrade` to resolve without it";
    const auto root = parse_toml(text, shown);
    if (!root) {
        return root.error().with_hint(otherwise);
    }
    try {
        return UvLockReader(*root, file.parent_path()).read();
    } catch (const base::Error& error) {
        return error.within(shown).with_hint(error.hint().empty() ? otherwise : error.hint());
    }
}

} // namespace rwheel::spec
