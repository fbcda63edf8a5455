#include "ops/change/pip_report.h"

#include "base/text/format.h"
#include "base/text/url_text.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

spec::DirectUrl download_info(const Context& context, const resolver::Artifact& artifact) {
    spec::DirectUrl info = artifact.direct.value_or(spec::DirectUrl{.url = artifact.url()});
    if (artifact.file && info.hashes.empty()) {
        info.hashes = artifact.file->hashes;
    }
    if (artifact.file && info.hashes.empty() && base::file_url_path(info.url)) {
        info.hashes = {{"sha256", context.client().download({{*artifact.file}}).front().sha256}};
    }
    return info;
}

} // namespace

std::vector<Kept> kept_by(const resolver::Resolution& resolution, const env::Installed& installed) {
    std::vector<Kept> kept;
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        const env::Distribution* present = package.artifact ? nullptr : installed.find(package.name());
        const auto edge = std::ranges::find(package.edges, false,
                                            [](const resolver::Edge& it) { return it.dependency.constraint_only; });
        if (present == nullptr || edge == package.edges.end()) {
            continue;
        }
        spec::Requirement requirement = edge->dependency.requirement;
        requirement.marker = {};
        const std::string spelled = std::string(present->metadata.headers.first("Name")) +
                                    requirement.to_string().substr(package.name().to_string().size());
        const std::string file =
            edge->origin.line == 0 ? "" : fmt::format("-r {} (line {})", edge->origin.file, edge->origin.line);
        kept.push_back({spelled, package.version().to_string(), base::to_text(present->site()),
                        edge->from ? edge->from->to_string() : file});
    }
    std::ranges::stable_partition(kept,
                                  [](const Kept& it) { return it.dependent.empty() || it.dependent.starts_with('-'); });
    return kept;
}

base::Json::Array report_items(const Context& context, const resolver::Resolution& resolution) {
    base::Json::Array items;
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        if (!package.artifact) {
            continue;
        }
        const resolver::Artifact& artifact = *package.artifact;
        base::Json item = base::Json::Object{{"download_info", download_info(context, artifact).to_json()},
                                             {"is_direct", artifact.direct.has_value()},
                                             {"is_yanked", artifact.file && artifact.file->yanked},
                                             {"requested", package.requested},
                                             {"metadata", package.metadata.headers.to_json()}};
        std::set<std::string> extras;
        for (const resolver::Edge& edge : package.edges) {
            for (const spec::PackageName& extra :
                 edge.from ? std::vector<spec::PackageName>() : edge.dependency.requirement.extras) {
                extras.insert(extra.to_string());
            }
        }
        if (!extras.empty()) {
            item.set("requested_extras", base::Json::array_of(extras));
        }
        items.push_back(std::move(item));
    }
    return items;
}

} // namespace rwheel::ops
