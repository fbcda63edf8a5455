#include "spec/pyproject.h"

#include "base/text/format.h"
#include "spec/limits.h"
#include "spec/toml.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// A text or a table would otherwise read as an empty list.
const base::Json& list_at(const base::Json& table, std::string_view key, const std::string& file) {
    const base::Json& list = table[key];
    if (!list.text().empty() || !list.members().empty()) {
        throw base::bad_input(fmt::format("{}: `{}` is not a list", file, key), R"(write it as ["a", "b"])");
    }
    return list;
}

Requirement requirement_in(const base::Json& text, const std::string& file) {
    if (text.text().empty()) {
        throw base::bad_input(fmt::format("{}: `{}` is not a requirement", file, text.dump()));
    }
    auto parsed = Requirement::parse_leniently(text.text());
    if (!parsed) {
        throw parsed.error().within(file);
    }
    return *std::move(parsed);
}

class GroupExpansion {
public:
    GroupExpansion(const base::Json& groups, const std::string& file) : groups_(groups), file_(file) {}

    void expand(const std::string& name, std::vector<Requirement>& found) {
        const base::Json& list = list_at(groups_, key_of(name), file_);
        items_ += list.items().size();
        const bool circle = std::ranges::count(open_, name) > 0;
        open_.push_back(name);
        if (circle || open_.size() > max_include_depth || items_ > max_group_items) {
            throw base::bad_input(fmt::format("{}: dependency groups include each other without end: {}", file_,
                                              base::join(open_, " -> ")));
        }
        for (const base::Json& item : list.items()) {
            if (const base::Json& included = item["include-group"]; !included.is_null() && item.members().size() == 1) {
                expand(normalize_name(included.text()), found);
            } else {
                found.push_back(requirement_in(item, file_));
            }
        }
        open_.pop_back();
    }

private:
    [[nodiscard]] std::string_view key_of(const std::string& name) const {
        std::vector<std::string_view> others;
        std::vector<std::string_view> matching;
        for (const auto& [key, list] : groups_.members()) {
            (normalize_name(key) == name ? matching : others).emplace_back(key);
        }
        if (matching.empty()) {
            throw base::bad_input(fmt::format("{} has no dependency group `{}`", file_, name),
                                  others.empty() ? "add it under [dependency-groups]"
                                                 : "it has " + base::join(others, ", "));
        }
        if (matching.size() > 1) {
            throw base::bad_input(
                fmt::format("{}: the dependency groups {} have the same name", file_, base::join(matching, " and ")),
                "merge them, or rename one");
        }
        return matching.front();
    }

    const base::Json& groups_;
    const std::string& file_;
    std::vector<std::string> open_;
    std::size_t items_ = 0;
};

} // namespace

base::Result<PyProject> PyProject::parse(std::string_view text, std::string file) {
    auto root = parse_toml(text, file);
    if (!root) {
        return root.error();
    }
    PyProject project;
    project.root_ = *std::move(root);
    project.file_ = std::move(file);
    return project;
}

bool PyProject::describes_project() const {
    return !root_["project"]["name"].is_null() || !root_["build-system"].is_null();
}

BuildSystem PyProject::build_system() const {
    const base::Json& table = root_["build-system"];
    if (!table.members().empty() && table["requires"].is_null()) {
        throw base::bad_input(fmt::format("{}: [build-system] has no `requires`", file_),
                              R"(list what the build needs, such as requires = ["setuptools"])");
    }
    BuildSystem system;
    if (!table["build-backend"].is_null()) {
        system = {{}, table["build-backend"].text(), list_at(table, "backend-path", file_).texts()};
    }
    std::ranges::copy(list_at(table, "requires", file_).texts(), std::back_inserter(system.requirements));
    return system;
}

std::optional<CoreMetadata> PyProject::static_metadata() const {
    const std::string& version = root_["project"]["version"].text();
    const bool python_is_dynamic = std::ranges::count(root_["project"]["dynamic"].texts(), "requires-python") > 0;
    return version.empty() || python_is_dynamic ? std::nullopt : metadata_as(version);
}

std::optional<CoreMetadata> PyProject::static_dependencies() const {
    return metadata_as("0");
}

std::optional<CoreMetadata> PyProject::metadata_as(std::string_view version) const {
    const base::Json& project = root_["project"];
    const auto dynamic = project["dynamic"].texts();
    const bool left_to_poetry = project["dependencies"].is_null() && !root_["tool"]["poetry"].is_null();
    // Hatch fills in `{root:uri}` and the like when it builds.
    const bool has_placeholders = !root_["tool"]["hatch"]["metadata"]["allow-direct-references"].is_null();
    if (project["name"].is_null() || left_to_poetry || has_placeholders ||
        std::ranges::any_of(dynamic, [](const std::string& field) { return field.ends_with("dependencies"); })) {
        return std::nullopt;
    }
    auto parsed = CoreMetadata::parse(fmt::format("Metadata-Version: 2.2\nName: {}\nVersion: {}\nRequires-Python: {}\n",
                                                  project["name"].text(), version, project["requires-python"].text()));
    if (!parsed) {
        throw parsed.error().within(file_);
    }
    std::vector<Requirement> requirements;
    std::vector<PackageName> extras;
    for (const base::Json& text : list_at(project, "dependencies", file_).items()) {
        requirements.push_back(requirement_in(text, file_));
    }
    const base::Json& by_extra = project["optional-dependencies"];
    if (!by_extra.items().empty() || !by_extra.text().empty()) {
        throw base::bad_input(fmt::format("{}: `optional-dependencies` is not a table", file_),
                              R"(write each extra under [project.optional-dependencies], as NAME = ["a", "b"])");
    }
    for (const auto& [extra, texts] : by_extra.members()) {
        auto name = PackageName::parse(extra);
        if (!name) {
            throw name.error().within(file_);
        }
        extras.push_back(*std::move(name));
        const Marker selected = *Marker::parse(fmt::format("extra == '{}'", extras.back()));
        for (const base::Json& text : list_at(by_extra, extra, file_).items()) {
            Requirement& added = requirements.emplace_back(requirement_in(text, file_));
            added.marker = added.marker.and_also(selected);
        }
    }
    CoreMetadata metadata = *std::move(parsed);
    metadata.requirements = std::move(requirements);
    metadata.extras = std::move(extras);
    return metadata;
}

std::vector<Requirement> PyProject::group(const PackageName& name) const {
    std::vector<Requirement> found;
    GroupExpansion(root_["dependency-groups"], file_).expand(name.to_string(), found);
    return found;
}

} // namespace rwheel::spec
