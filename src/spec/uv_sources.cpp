#include "spec/uv_sources.h"

#include "base/text/format.h"
#include "base/text/url_text.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

DirectUrl direct_url_in(const base::Json& entry, const base::Path& folder) {
    const std::string& git = entry["git"].text();
    std::string place = entry["url"].text() + entry["path"].text();
    if (place.empty() == git.empty()) {
        throw base::bad_input("it must have one of `path`, `url`, `git`, `index` and `workspace`");
    }
    DirectUrl url = *DirectUrl::parse(git.empty() ? place : git.starts_with("git+") ? git : "git+" + git, folder);
    if (const std::string revision = entry["rev"].text() + entry["tag"].text() + entry["branch"].text();
        !revision.empty()) {
        url.revision = revision;
    }
    if (!entry["subdirectory"].is_null()) {
        url.subdirectory = entry["subdirectory"].text();
    }
    url.editable = entry["editable"].boolean() && url.kind == DirectUrl::Kind::Directory;
    // What a requirement's text may not hold, a table may not either.
    static_cast<void>(DirectUrl::parse(url.to_string()).value());
    return url;
}

void find_index(UvSource& source, const std::string& name, const base::Json& indexes, const base::Path& folder) {
    const auto found =
        std::ranges::find(indexes.items(), name, [](const base::Json& index) { return index["name"].text(); });
    if (found == indexes.items().end() || (*found)["url"].text().empty()) {
        throw base::bad_input(fmt::format("there is no index named `{}`", name),
                              "add it under [[tool.uv.index]], with its `name` and `url`");
    }
    const std::string& url = (*found)["url"].text();
    source.index_url = base::looks_like_url(url) ? url : base::to_text(folder / base::to_path(url));
    source.index_is_flat = (*found)["format"].text() == "flat";
}

UvSource source_in(const std::string& name, const base::Json& entry, const base::Json& table,
                   const base::Path& folder) {
    UvSource source{.name = *PackageName::parse(name),
                    .extra = normalize_name(entry["extra"].text()),
                    .group = normalize_name(entry["group"].text())};
    if (const std::string& marker = entry["marker"].text(); !marker.empty()) {
        source.marker = *Marker::parse(marker);
    }
    if (!entry["package"].is_null()) {
        source.package = entry["package"].boolean();
    }
    if (!entry["index"].is_null()) {
        find_index(source, entry["index"].text(), table["index"], folder);
    } else if (entry["workspace"].is_null()) {
        source.direct = direct_url_in(entry, folder);
    }
    return source;
}

} // namespace

std::vector<UvSource> UvSource::of(const PyProject& project, const base::Path& folder,
                                   const base::Json& workspace_indexes) {
    base::Json table = project.tool("uv");
    base::Json::Array indexes = table["index"].items();
    indexes.insert(indexes.end(), workspace_indexes.items().begin(), workspace_indexes.items().end());
    table.set("index", std::move(indexes));
    std::vector<UvSource> sources;
    for (const auto& [name, entries] : table["sources"].members()) {
        try {
            for (const base::Json& entry : entries.items().empty() ? base::Json::Array{entries} : entries.items()) {
                sources.push_back(source_in(name, entry, table, folder));
            }
        } catch (const base::Error& error) {
            throw error.within(fmt::format("{}: the source of {} in [tool.uv.sources]",
                                           base::to_text(folder / "pyproject.toml"), name));
        }
    }
    return sources;
}

} // namespace rwheel::spec
