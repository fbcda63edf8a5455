#include "spec/dependency_table.h"

#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// `^` keeps the first number that is not zero, and `~` the first two.
std::string poetry_range(char sign, std::string_view number) {
    const Version lowest = *Version::parse(number);
    const auto given = static_cast<std::size_t>(std::ranges::count(lowest.base_version().to_string(), '.'));
    std::size_t kept = sign == '~' ? std::min<std::size_t>(given, 1) : 0;
    while (sign == '^' && kept < given && lowest.release_at(kept) == 0) {
        ++kept;
    }
    std::string limit;
    for (std::size_t i = 0; i < kept; ++i) {
        limit += fmt::format("{}.", lowest.release_at(i));
    }
    return fmt::format(">={},<{}{}", number, limit, lowest.release_at(kept) + 1);
}

SpecifierSet poetry_alternative(std::string_view text) {
    std::vector<std::string> clauses;
    std::string relation;
    const std::string spaced = base::replace_all(text, ",", " ");
    for (const std::string_view word : base::split_words(spaced)) {
        const std::size_t start = std::min(word.find_first_not_of("=<>!~^"), word.size());
        relation += word.substr(0, start);
        const std::string_view number = word.substr(start);
        if (number.empty()) {
            continue;
        }
        if (relation == "^" || relation == "~") {
            clauses.push_back(poetry_range(relation.front(), number));
        } else if (number != "*") {
            clauses.push_back(fmt::format("{}{}", relation.empty() || relation == "=" ? "==" : relation, number));
        }
        relation.clear();
    }
    return *SpecifierSet::parse_leniently(base::join(clauses, ",") + relation);
}

std::vector<SpecifierSet> poetry_alternatives(std::string_view text) {
    std::vector<SpecifierSet> all;
    const std::string single = base::replace_all(text, "||", "|");
    std::ranges::transform(base::split(single, '|'), std::back_inserter(all), poetry_alternative);
    return all;
}

Marker python_marker(std::string_view text) {
    std::vector<std::string> ranges;
    for (const SpecifierSet& range : poetry_alternatives(text)) {
        std::vector<std::string> tests;
        for (const Specifier& clause : range.clauses()) {
            const std::string words = clause.to_string();
            const std::size_t start = words.find_first_not_of("=<>!~");
            const bool has_patch = std::ranges::count(words, '.') > 1 && !clause.is_wildcard();
            tests.push_back(fmt::format("python_{}version {} '{}'", has_patch ? "full_" : "", words.substr(0, start),
                                        words.substr(start)));
        }
        if (tests.empty()) {
            return {};
        }
        ranges.push_back(fmt::format("({})", base::join(tests, " and ")));
    }
    return *Marker::parse(base::join(ranges, " or "));
}

Marker marker_in_table(const base::Json& entry) {
    Marker marker = python_marker(entry["python"].text());
    const auto add = [&](const std::string& text) { marker = marker.and_also(*Marker::parse(text)); };
    if (const std::string& text = entry["markers"].text(); !text.empty()) {
        add(text);
    }
    if (const std::string& platform = entry["platform"].text(); !platform.empty()) {
        add(fmt::format("sys_platform == '{}'", platform));
    }
    // Pipenv writes `sys_platform = "== 'win32'"`.
    for (const char* variable : {"sys_platform", "os_name", "platform_system", "platform_machine", "python_version"}) {
        if (const std::string& test = entry[variable].text(); !test.empty()) {
            add(fmt::format("{} {}", variable, test));
        }
    }
    return marker;
}

/// As a requirements file would name it; empty for a package from an index.
std::string source_in_table(const base::Json& entry) {
    std::string git = entry["git"].text();
    if (git.empty()) {
        const std::string& path = entry["path"].text();
        const bool is_bare = !path.empty() && !path.starts_with('.') && base::to_path(path).is_relative();
        return (is_bare ? "./" : "") + path + entry["url"].text() + entry["file"].text();
    }
    if (const std::size_t colon = git.find(':'); !base::contains(git, "://") && colon != std::string::npos) {
        git = "ssh://" + git.replace(colon, 1, "/");
    }
    const std::string revision =
        entry["rev"].text() + entry["tag"].text() + entry["branch"].text() + entry["ref"].text();
    const std::string& folder = entry["subdirectory"].text();
    return fmt::format("{}{}{}{}", git.starts_with("git+") ? "" : "git+", git, revision.empty() ? "" : "@" + revision,
                       folder.empty() ? "" : "#subdirectory=" + folder);
}

} // namespace

base::Result<SpecifierSet> parse_poetry_versions(std::string_view text) try {
    const std::vector<SpecifierSet> all = poetry_alternatives(text);
    if (all.size() == 1) {
        return all.front();
    }
    std::vector<Version> floors;
    std::vector<Version> ceilings;
    for (const SpecifierSet& range : all) {
        for (const Specifier& it : range.clauses()) {
            if (it.op() == Operator::GreaterEqual || it.op() == Operator::Less) {
                (it.op() == Operator::Less ? ceilings : floors).push_back(*it.version());
            }
        }
    }
    std::vector<std::string> span;
    if (floors.size() == all.size()) {
        span.push_back(fmt::format(">={}", std::ranges::min(floors)));
    }
    if (ceilings.size() == all.size()) {
        span.push_back(fmt::format("<{}", std::ranges::max(ceilings)));
    }
    return SpecifierSet::parse(base::join(span, ","));
} catch (const base::Error& error) {
    return error;
}

UserRequirement requirement_in_table(std::string_view name, const base::Json& entry, const base::Path& folder) try {
    UserRequirement line;
    if (const std::string source = source_in_table(entry); source.empty()) {
        line.name = *PackageName::parse(name);
        line.specifier = *parse_poetry_versions(entry.members().empty() ? entry.text() : entry["version"].text());
    } else {
        const bool is_editable = entry["develop"].boolean() || entry["editable"].boolean();
        line = is_editable ? *UserRequirement::parse_editable(source, folder) : *UserRequirement::parse(source, folder);
        // Pipenv makes up a name for a folder or a file.
        if (entry["path"].is_null() && entry["file"].is_null()) {
            line.name = *PackageName::parse(name);
        }
    }
    for (const std::string& extra : entry["extras"].texts()) {
        line.extras.push_back(*PackageName::parse(extra));
    }
    line.marker = marker_in_table(entry);
    return line;
} catch (const base::Error& error) {
    throw error.within(name);
}

} // namespace rwheel::spec
