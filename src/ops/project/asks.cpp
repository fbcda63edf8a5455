#include "ops/project/asks.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "ops/workspace/extras.h"
#include "ops/workspace/project_sources.h"
#include "spec/marker_samples.h"

#include <algorithm>
#include <map>

namespace rwheel::ops {
namespace {

std::string git_key(std::string_view url, std::string_view revision, std::string_view subdirectory) {
    std::string repository = base::to_lower(url_key(url));
    repository.resize(repository.size() - (repository.ends_with(".git") ? 4 : 0));
    return fmt::format("git {} {} {}", repository, revision,
                       url_key(subdirectory.starts_with("./") ? subdirectory.substr(2) : subdirectory));
}

std::string path_key(std::string_view kind, const base::Path& path) {
    return fmt::format("{} {}", kind, base::to_text(base::absolute_path(path)));
}

/// An index in a folder is taken for none, as uv has written those in several ways.
void add_index(Ask& ask, const spec::Marker& marker, const std::string& url) {
    if (url.starts_with("http")) {
        ask.places.push_back({marker, url_key(url), true});
    }
}

std::string direct_key(const spec::DirectUrl& direct, bool is_virtual) {
    if (base::contains(base::percent_decode(direct.url), "${")) {
        return "";
    }
    if (direct.kind == spec::DirectUrl::Kind::Git) {
        return git_key(direct.url, direct.revision, direct.subdirectory);
    }
    const auto path = base::file_url_path(direct.url);
    return !path ? url_key(direct.url)
                 : path_key(direct.kind == spec::DirectUrl::Kind::Archive ? "path"
                            : direct.editable                             ? "editable"
                            : is_virtual                                  ? "virtual"
                                                                          : "directory",
                            *path);
}

/// `https://host/repo?subdirectory=python&tag=v1`.
std::string locked_git_key(std::string_view text) {
    text = text.substr(0, text.find('#'));
    const auto [url, query] = base::split_once(text, '?').value_or(std::pair(text, ""));
    std::map<std::string_view, std::string> fields;
    for (const std::string_view field : base::split(query, '&')) {
        if (const auto pair = base::split_once(field, '=')) {
            fields[pair->first] = base::percent_decode(pair->second);
        }
    }
    return git_key(url, fields["rev"] + fields["tag"] + fields["branch"], fields["subdirectory"]);
}

/// What the asks for one package come to in one environment.
struct AskOutcome {
    bool is_asked = false;
    spec::VersionSet versions = spec::VersionSet::all();
    std::set<spec::PackageName> extras;
    std::set<std::string> places;
};

struct AskSide {
    std::map<spec::PackageName, std::vector<const Ask*>> by_name;
    /// The project, with only what it asks of itself.
    std::optional<spec::CoreMetadata> itself;

    AskSide(const std::vector<Ask>& asks, const std::optional<spec::PackageName>& flattened) {
        std::vector<spec::Requirement> own;
        for (const Ask& ask : asks) {
            if (ask.requirement.name == flattened) {
                own.push_back(ask.requirement);
            } else {
                by_name[ask.requirement.name].push_back(&ask);
            }
        }
        if (!own.empty()) {
            itself = spec::CoreMetadata{*flattened, spec::Version()};
            itself->requirements = std::move(own);
        }
    }

    void add_markers(const spec::PackageName& name, std::vector<spec::Marker>& markers) {
        for (const Ask* ask : by_name[name]) {
            markers.push_back(ask->requirement.marker);
            std::ranges::transform(ask->places, std::back_inserter(markers), &Ask::Place::marker);
        }
        if (itself) {
            std::ranges::transform(itself->requirements, std::back_inserter(markers), &spec::Requirement::marker);
        }
    }

    AskOutcome outcome(const spec::PackageName& name, const spec::MarkerEnvironment& sample,
                       std::vector<spec::PackageName> extras) {
        if (itself) {
            extras = with_implied_extras(std::move(extras), *itself, sample);
        }
        AskOutcome outcome;
        for (const Ask* ask : by_name[name]) {
            if (!ask->requirement.marker.applies(sample, extras)) {
                continue;
            }
            outcome.is_asked = true;
            outcome.extras.insert(ask->requirement.extras.begin(), ask->requirement.extras.end());
            bool has_versions = true;
            for (const Ask::Place& place : ask->places) {
                if (place.marker.applies(sample, extras)) {
                    outcome.places.insert(place.key);
                    has_versions = has_versions && place.is_index;
                }
            }
            if (has_versions) {
                outcome.versions = outcome.versions.intersection(ask->requirement.specifier.to_set());
            }
        }
        return outcome;
    }
};

bool outcomes_agree(const AskOutcome& declared, const AskOutcome& locked, bool is_member) {
    return declared.is_asked == locked.is_asked && declared.extras == locked.extras &&
           (is_member || declared.places.contains("") ||
            (declared.versions == locked.versions && declared.places == locked.places));
}

} // namespace

std::string url_key(std::string_view url) {
    const std::string plain = base::percent_decode(base::without_credentials(url.substr(0, url.find('#'))));
    const std::string_view server = base::looks_like_url(plain) ? base::url_server(plain) : "";
    const std::string key = base::to_lower(server) + plain.substr(server.size());
    return key.substr(0, key.find_last_not_of('/') + 1);
}

std::vector<Ask> declared_asks(const std::vector<spec::Requirement>& requirements,
                               const std::vector<spec::UvSource>& sources) {
    std::vector<Ask> asks;
    for (const spec::Requirement& requirement : requirements) {
        Ask& ask = asks.emplace_back(Ask{requirement});
        for (const spec::UvSource& source : sources) {
            if (source.name != requirement.name ||
                (!source.extra.empty() && std::ranges::count(requirement.marker.extras_named(), source.extra,
                                                             &spec::PackageName::to_string) == 0)) {
                continue;
            }
            if (source.index_url.empty()) {
                ask.places.push_back(
                    {source.marker, source.direct ? direct_key(*source.direct, is_virtual(source)) : ""});
            } else {
                add_index(ask, source.marker, source.index_url);
            }
        }
        if (!requirement.url.empty()) {
            const auto direct = spec::DirectUrl::parse(requirement.url);
            const bool is_plain = direct && ask.places.empty() &&
                                  (direct->kind == spec::DirectUrl::Kind::Git || !base::file_url_path(direct->url));
            ask.places.push_back({{}, is_plain ? direct_key(*direct, false) : ""});
        }
    }
    return asks;
}

std::vector<Ask> locked_asks(const base::Json& entries, const base::Path& root) {
    std::vector<Ask> asks;
    for (const base::Json& entry : entries.items()) {
        const std::string& marker = entry["marker"].text();
        const auto requirement = spec::Requirement::parse(
            fmt::format("{}[{}]{}{}{}", entry["name"].text(), base::join(entry["extras"].texts(), ","),
                        entry["specifier"].text(), marker.empty() ? "" : ";", marker));
        if (!requirement) {
            continue;
        }
        Ask& ask = asks.emplace_back(Ask{*requirement});
        add_index(ask, {}, entry["index"].text());
        if (!entry["git"].is_null()) {
            ask.places.push_back({{}, locked_git_key(entry["git"].text())});
        } else if (!entry["url"].is_null()) {
            ask.places.push_back({{}, url_key(entry["url"].text())});
        }
        for (const std::string_view kind : {"path", "editable", "virtual", "directory"}) {
            if (!entry[kind].is_null()) {
                ask.places.push_back({{}, path_key(kind, root / base::to_path(entry[kind].text()))});
            }
        }
    }
    return asks;
}

std::string AskComparison::first_difference(const std::vector<Ask>& declared, const std::vector<Ask>& locked) const {
    AskSide files(declared, flattened);
    AskSide lock(locked, flattened);
    std::set<spec::PackageName> names;
    for (const AskSide* side : {&files, &lock}) {
        for (const auto& [name, asks] : side->by_name) {
            names.insert(name);
        }
    }
    for (const spec::PackageName& name : names) {
        if (!flattened && files.by_name[name].empty() != lock.by_name[name].empty()) {
            return name.to_string();
        }
        std::vector<spec::Marker> markers;
        files.add_markers(name, markers);
        lock.add_markers(name, markers);
        std::set<std::vector<spec::PackageName>> choices{std::vector<spec::PackageName>()};
        for (const spec::Marker& marker : markers) {
            std::ranges::for_each(marker.extras_named(),
                                  [&](const spec::PackageName& it) { choices.insert(std::vector{it}); });
        }
        for (const spec::MarkerEnvironment& sample : spec::sample_environments(markers, here, pythons)) {
            for (const std::vector<spec::PackageName>& extras : choices) {
                if (!outcomes_agree(files.outcome(name, sample, extras), lock.outcome(name, sample, extras),
                                    members.contains(name))) {
                    return name.to_string();
                }
            }
        }
    }
    return "";
}

} // namespace rwheel::ops
