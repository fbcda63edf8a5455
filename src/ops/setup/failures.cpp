#include "ops/setup/failures.h"

#include "backend/relax.h"
#include "base/lists.h"
#include "base/text/secrets.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// A line that must be met is another than the same that may give way.
std::string text_of(const Demand& line) {
    return (line.strength.yields() ? "" : "!") + base::redacted(line.to_string());
}

std::vector<std::string> lines_naming(const spec::PackageName& name, const Goal& goal) {
    std::vector<std::string> lines;
    for (const Demand& it : goal.requirements) {
        if (it.name == name && it.is_users()) {
            base::add_once(lines, text_of(it));
        }
    }
    return lines;
}

} // namespace

Failures Failures::from_json(const base::Json& json) {
    Failures failures{json["imports"].texts(), json["edits"].texts(), json["limits"].text()};
    for (const base::Json& it : json["releases"].items()) {
        const auto name = spec::PackageName::parse(it["name"].text());
        const auto versions = spec::SpecifierSet::parse(it["versions"].text());
        if (name && versions) {
            const base::Error error(base::ErrorKind::Verification, it["error"].text());
            failures.releases.push_back({{*name, *versions, "has failed before", error}, it["lines"].texts()});
        }
    }
    // Release 0.2.0 kept only each package's error, which starts with its name and version.
    for (const auto& [text, error] : json["packages"].members()) {
        const auto name = spec::PackageName::parse(text);
        const std::vector<std::string_view> words = base::split_words(error.text());
        const auto versions = spec::SpecifierSet::parse(words.size() > 1 ? "<=" + std::string(words[1]) : "none");
        if (name && versions) {
            failures.releases.push_back(
                {{*name, *versions, "has failed before", base::Error(base::ErrorKind::Verification, error.text())},
                 {text}});
        }
    }
    return failures;
}

base::Json Failures::to_json() const {
    const auto release_to_json = [](const Release& it) {
        return base::Json::Object{{"name", it.exclusion.name.to_string()},
                                  {"versions", it.exclusion.versions.to_string()},
                                  {"error", it.exclusion.error->message()},
                                  {"lines", base::Json::array_of(it.lines)}};
    };
    return base::Json::Object{{"imports", base::Json::array_of(imports)},
                              {"edits", base::Json::array_of(edits)},
                              {"limits", limits},
                              {"releases", base::Json::array_of(releases, release_to_json)}};
}

std::vector<Failures::Release> Failures::releases_in(const Changes& changes, const Goal& goal) {
    std::vector<Release> releases;
    for (const resolver::Exclusion& exclusion : changes.ruled_out) {
        std::vector<std::string> lines;
        for (const resolver::Concession& it : changes.concessions) {
            if (it.edge.is_users() && it.proof.packages().contains(exclusion.name)) {
                base::add_once(lines, base::redacted(backend::demand_of(it, goal)->to_string()));
            }
        }
        if (!lines.empty() && exclusion.error && exclusion.error->kind() == base::ErrorKind::Verification) {
            base::add_each_once(lines, lines_naming(exclusion.name, goal));
            releases.push_back({exclusion, std::move(lines)});
        }
    }
    return releases;
}

void Failures::apply_to(Goal& goal) const {
    for (const Release& release : releases) {
        const auto is_still_there = [&](const std::string& line) {
            return std::ranges::any_of(goal.requirements, [&](const Demand& it) { return text_of(it) == line; });
        };
        const auto was_there = [&](const std::string& line) { return base::has(release.lines, line); };
        if (std::ranges::all_of(release.lines, is_still_there) &&
            std::ranges::all_of(lines_naming(release.exclusion.name, goal), was_there)) {
            goal.exclusions.push_back(release.exclusion);
        }
    }
}

} // namespace rwheel::ops
