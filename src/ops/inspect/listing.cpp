#include "ops/inspect/listing.h"

#include "base/text/format.h"
#include "base/text/url_text.h"
#include "ops/inspect/graph.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// One whose version is not valid, as `2013b` is not, can satisfy nothing. But it is there, and Python imports it.
void add_unversioned(std::vector<ListedPackage>& listing, const env::Installed& installed, const ListFilter& filter) {
    for (const env::Debris& debris : installed.debris) {
        if (!debris.name || debris.version || filter.excluded.contains(*debris.name)) {
            continue;
        }
        const auto fields = spec::Headers::parse(base::read_file_if_present(debris.path / "METADATA").value_or(""));
        const std::string& name = debris.name->to_string();
        if (const std::string version(fields.first("Version")); !version.empty()) {
            const auto place = std::ranges::lower_bound(
                listing, name, {}, [](const ListedPackage& it) { return spec::normalize_name(it.name); });
            listing.insert(place, {name, version, fmt::format("{}==={}", name, version)});
        }
    }
}

} // namespace

ListedPackage ListedPackage::of(const env::Distribution& distribution, bool name_as_written) {
    ListedPackage package{.name = name_as_written ? std::string(distribution.metadata.headers.first("Name"))
                                                  : distribution.name().to_string(),
                          .version = distribution.version().to_string(),
                          .satisfied_by = distribution.satisfied_by ? distribution.satisfied_by->to_string() : ""};
    const std::optional<spec::DirectUrl>& source = distribution.direct_url;
    if (!source) {
        package.requirement = fmt::format("{}=={}", package.name, package.version);
    } else if (source->editable) {
        const auto folder = base::file_url_path(source->url);
        package.editable_location = folder ? base::to_text(*folder) : source->to_string();
        package.requirement = fmt::format("-e {}", *source);
    } else {
        package.requirement = fmt::format("{} @ {}", package.name, *source);
    }
    return package;
}

base::Json ListedPackage::to_json() const {
    base::Json json = base::Json::Object{{"name", name}, {"version", version}};
    for (const auto& [key, text] : {std::pair{"editable_project_location", &editable_location},
                                    {"satisfied_by", &satisfied_by},
                                    {"location", &location},
                                    {"installer", &installer},
                                    {"latest_version", &latest},
                                    {"latest_filetype", &latest_kind}}) {
        if (!text->empty()) {
            json.set(key, *text);
        }
    }
    return json;
}

std::vector<ListedPackage> list_packages(const env::Environment& environment, const ListFilter& filter) {
    using Requirements = env::Installed::Requirements;
    const auto installed =
        env::Installed::scan(environment, filter.without_required ? Requirements::Read : Requirements::Skipped);
    const spec::Target& target = environment.interpreter.target;
    const InstalledGraph graph = filter.without_required ? InstalledGraph::of(installed, target) : InstalledGraph{};
    const std::optional<base::Path>& venv = environment.interpreter.venv;
    std::vector<ListedPackage> listing;
    listing.reserve(installed.distributions.size());
    for (const env::Distribution& distribution : installed.distributions) {
        const bool editable = distribution.is_editable();
        const bool hidden =
            (editable ? filter.without_editable : filter.only_editable) ||
            (filter.only_local && distribution.inherited && venv && !base::is_within(distribution.folder, *venv)) ||
            (filter.only_users && distribution.site() != environment.interpreter.user_scheme.purelib) ||
            (filter.without_required && !graph.dependents.at(distribution.name()).empty()) ||
            filter.excluded.contains(distribution.name());
        if (hidden) {
            continue;
        }
        ListedPackage& package = listing.emplace_back(ListedPackage::of(distribution, filter.names_as_written));
        if (filter.details) {
            package.location = base::to_text(distribution.location());
            package.installer = distribution.installer();
        }
    }
    if (!filter.only_editable && !filter.only_users) {
        add_unversioned(listing, installed, filter);
    }
    return listing;
}

} // namespace rwheel::ops
