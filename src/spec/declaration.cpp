#include "spec/declaration.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/dependency_table.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// By their names in lower case. PyPI's URL is empty, so that a mirror which the user has set serves for it.
using NamedSources = std::map<std::string, std::string>;

std::string url_of_source(const base::Json& source) {
    const std::string& url = source["url"].text();
    return url.starts_with("https://pypi.org/") || url.starts_with("https://pypi.python.org/") ? "" : url;
}

NamedSources named_sources(const base::Json& list) {
    NamedSources sources{{"pypi", ""}};
    for (const base::Json& it : list.items()) {
        sources[base::to_lower(it["name"].text())] = url_of_source(it);
    }
    return sources;
}

void tie_to_source(const UserRequirement& line, const std::string& source, const NamedSources& sources,
                   Declaration& declaration) {
    const auto found = sources.find(base::to_lower(source));
    if (found == sources.end() && !source.empty()) {
        throw base::bad_input(fmt::format("`{}` is to come from `{}`, which is not among the sources", line, source),
                              "add that source to the file, with its URL");
    }
    if (line.name && found != sources.end() && !found->second.empty()) {
        declaration.homes.emplace(*line.name, found->second);
    }
}

void add_table(const base::Json& table, const NamedSources& sources, const base::Path& file, Declaration& declaration) {
    for (const auto& [name, entry] : table.members()) {
        if (name == "python") {
            declaration.python = *parse_poetry_versions(entry.text());
            continue;
        }
        for (const base::Json& it : entry.items().empty() ? base::Json::Array(1, entry) : entry.items()) {
            UserRequirement line = requirement_in_table(name, it, file.parent_path());
            line.origin = {base::to_text(file)};
            tie_to_source(line, it["source"].text() + it["index"].text(), sources, declaration);
            if (!it["optional"].boolean()) {
                declaration.requirements.push_back(std::move(line));
            }
        }
    }
}

void keep_commit(const PackageName& name, const std::string& commit, Declaration& declaration) {
    for (UserRequirement& line : declaration.requirements) {
        if (line.name == name && line.source && line.source->kind == DirectUrl::Kind::Git && !commit.empty()) {
            line.source->revision = commit;
        }
    }
}

/// A lock may be older than the file that it was made from, which then has the last word.
void add_locked(UserRequirement line, const std::vector<std::string>& hashes, const base::Path& file,
                Declaration& declaration) {
    const auto version = line.specifier.pinned_version();
    const auto rules_it_out = [&](const UserRequirement& it) {
        return it.name == line.name && it.marker.empty() && (it.source || !it.specifier.contains(*version));
    };
    if (!version || std::ranges::any_of(declaration.requirements, rules_it_out)) {
        return;
    }
    for (const std::string& text : hashes) {
        // Some indexes give only an MD5, which proves nothing.
        if (const auto hash = FileHash::parse(text); hash && hash->algorithm != "md5") {
            line.hashes.push_back(*hash);
        }
    }
    line.extras.clear();
    line.origin = {base::to_text(file)};
    declaration.locked.push_back(std::move(line));
}

} // namespace

Declaration Declaration::from_poetry(const base::Json& table, const base::Path& file) try {
    Declaration declaration;
    // Each comes before PyPI, whatever its priority, so that no public package can pose as a private one.
    for (const base::Json& it : table["source"].items()) {
        if (const std::string url = url_of_source(it); !url.empty() && it["priority"].text() != "explicit") {
            declaration.extra_index_urls.push_back(url);
        }
    }
    add_table(table["dependencies"], named_sources(table["source"]), file, declaration);
    return declaration;
} catch (const base::Error& error) {
    throw error.within(base::to_text(file));
}

Declaration Declaration::from_pipfile(const base::Json& root, const base::Path& file) try {
    Declaration declaration;
    if (const auto& sources = root["source"].items(); !sources.empty() && !url_of_source(sources.front()).empty()) {
        declaration.index_url = url_of_source(sources.front());
    }
    if (const auto python = Version::parse(root["requires"]["python_version"].text())) {
        declaration.python = *SpecifierSet::parse(fmt::format("=={}.*", python->base_version()));
    }
    if (root["pipenv"]["allow_prereleases"].boolean()) {
        declaration.prereleases.choose(Prereleases::Allowed, ":all:");
    }
    add_table(root["packages"], named_sources(root["source"]), file, declaration);
    return declaration;
} catch (const base::Error& error) {
    throw error.within(base::to_text(file));
}

void Declaration::add_poetry_lock(const base::Json& root, const base::Path& file) try {
    std::map<std::string, int> counts;
    for (const base::Json& it : root["package"].items()) {
        ++counts[it["name"].text()];
    }
    for (const base::Json& it : root["package"].items()) {
        const std::string& name = it["name"].text();
        const base::Json& source = it["source"];
        const base::Json& marker = it["markers"].members().empty() ? it["markers"] : it["markers"]["main"];
        UserRequirement line =
            requirement_in_table(name, base::Json::Object{{"version", it["version"]}, {"markers", marker}}, {});
        keep_commit(*line.name, source["resolved_reference"].text(), *this);
        if (source["type"].text() == "legacy" && !url_of_source(source).empty() && counts[name] == 1) {
            homes.emplace(*line.name, url_of_source(source));
        }
        // Before version 2.1 a lock did not say which of several releases is for which machine.
        if ((source.is_null() || source["type"].text() == "legacy") && (counts[name] == 1 || !line.marker.empty())) {
            std::vector<std::string> hashes;
            for (const base::Json& each :
                 (it["files"].is_null() ? root["metadata"]["files"][name] : it["files"]).items()) {
                hashes.push_back(each["hash"].text());
            }
            add_locked(std::move(line), hashes, file, *this);
        }
    }
} catch (const base::Error& error) {
    throw error.within(base::to_text(file));
}

void Declaration::add_pipfile_lock(const base::Json& root, const base::Path& file) try {
    const NamedSources sources = named_sources(root["_meta"]["sources"]);
    for (const auto& [name, entry] : root["default"].members()) {
        UserRequirement line = requirement_in_table(name, entry, file.parent_path());
        tie_to_source(line, entry["index"].text(), sources, *this);
        if (line.name) {
            keep_commit(*line.name, entry["ref"].text(), *this);
            add_locked(std::move(line), entry["hashes"].texts(), file, *this);
        }
    }
} catch (const base::Error& error) {
    throw error.within(base::to_text(file));
}

} // namespace rwheel::spec
