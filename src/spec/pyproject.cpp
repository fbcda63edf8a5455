#include "spec/pyproject.h"

#include "base/format.h"
#include "spec/toml.h"

#include <algorithm>

namespace rwheel::spec {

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
    BuildSystem system;
    if (!table["build-backend"].is_null()) {
        system = {{}, table["build-backend"].text(), table["backend-path"].texts()};
    }
    std::ranges::copy(table["requires"].texts(), std::back_inserter(system.requirements));
    return system;
}

Requirement PyProject::requirement(const base::Json& text) const {
    auto parsed = Requirement::parse_leniently(text.text());
    if (!parsed) {
        throw parsed.error().within(file_);
    }
    return *std::move(parsed);
}

std::optional<CoreMetadata> PyProject::static_metadata() const {
    const std::string& version = root_["project"]["version"].text();
    return version.empty() ? std::nullopt : metadata_as(version);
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
    CoreMetadata metadata = *std::move(parsed);
    for (const base::Json& text : project["dependencies"].items()) {
        metadata.requirements.push_back(requirement(text));
    }
    for (const auto& [extra, texts] : project["optional-dependencies"].members()) {
        metadata.extras.push_back(*PackageName::parse(extra));
        const Marker selected = *Marker::parse(fmt::format("extra == '{}'", metadata.extras.back()));
        for (const base::Json& text : texts.items()) {
            Requirement& added = metadata.requirements.emplace_back(requirement(text));
            added.marker = added.marker.and_also(selected);
        }
    }
    return metadata;
}

std::vector<Requirement> PyProject::group(const PackageName& name) const {
    std::vector<std::string> open;
    std::vector<Requirement> found;
    expand_group(name.to_string(), open, found);
    return found;
}

void PyProject::expand_group(const std::string& name, std::vector<std::string>& open,
                             std::vector<Requirement>& found) const {
    constexpr std::size_t most_requirements = 100'000;
    const auto& groups = root_["dependency-groups"].members();
    const auto group = std::ranges::find(groups, name, [](const auto& entry) { return normalize_name(entry.first); });
    if (group == groups.end()) {
        std::vector<std::string> names;
        std::ranges::transform(groups, std::back_inserter(names), [](const auto& entry) { return entry.first; });
        throw base::bad_input(fmt::format("{} has no dependency group `{}`", file_, name),
                              names.empty() ? "add it under [dependency-groups]" : "it has " + base::join(names, ", "));
    }
    if (std::ranges::count(open, name) > 0 || found.size() > most_requirements) {
        throw base::bad_input(fmt::format("{}: dependency groups include each other without end: {} -> {}", file_,
                                          base::join(open, " -> "), name));
    }
    open.push_back(name);
    for (const base::Json& item : group->second.items()) {
        if (const base::Json& included = item["include-group"]; !included.is_null()) {
            expand_group(normalize_name(included.text()), open, found);
        } else {
            found.push_back(requirement(item));
        }
    }
    open.pop_back();
}

} // namespace rwheel::spec
