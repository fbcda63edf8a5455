#include "ops/inspect/description.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "ops/inspect/graph.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

std::vector<std::string> names_in(const std::vector<Need>& needs) {
    std::vector<std::string> names;
    names.reserve(needs.size());
    for (const Need& need : needs) {
        names.push_back(need.name.to_string());
    }
    return names;
}

std::string line(std::string_view label, std::string_view text) {
    return fmt::format("{}:{}{}\n", label, text.empty() ? "" : " ", text);
}

} // namespace

std::string Description::to_string() const {
    std::string text = line("Name", package.name) + line("Version", package.version);
    for (const auto& [label, value] : fields) {
        text += line(label, value);
    }
    text += line("Location", base::to_text(location));
    text += package.editable_location.empty() ? "" : line("Editable project location", package.editable_location);
    text += package.satisfied_by.empty() ? "" : line("Satisfied-by", package.satisfied_by);
    text += line("Requires", base::join(dependencies, ", ")) + line("Required-by", base::join(dependents, ", "));
    if (files) {
        text += "Files:\n";
        for (const std::string& file : *files) {
            text += fmt::format("  {}\n", file);
        }
    }
    return text;
}

base::Json Description::to_json() const {
    base::Json json = package.to_json();
    for (const auto& [label, value] : fields) {
        json.set(base::replace_all(base::to_lower(label), "-", "_"), value);
    }
    json.set("location", base::to_text(location));
    json.set("requires", base::Json::array_of(dependencies));
    json.set("required_by", base::Json::array_of(dependents));
    if (files) {
        json.set("files", base::Json::array_of(*files));
    }
    return json;
}

Description describe(const env::Distribution& distribution, const env::Installed& installed, const spec::Target& target,
                     const DescribeOptions& options) {
    const InstalledGraph graph = InstalledGraph::of(installed, target);
    Description description{.package = ListedPackage::of(distribution, options.name_as_written),
                            .location = distribution.site(),
                            .dependencies = names_in(graph.dependencies.at(distribution.name())),
                            .dependents = names_in(graph.dependents.at(distribution.name()))};
    for (const char* label : {"Summary", "Home-page", "Author", "Author-email", "License", "License-Expression"}) {
        // A whole licence in that field has lines of its own that look like fields.
        const std::string_view value = base::trim(distribution.metadata.headers.first(label));
        if (!value.empty()) {
            description.fields.emplace_back(label, base::split_lines(value).front());
        }
    }
    if (options.files) {
        std::vector<std::string>& files = description.files.emplace();
        for (const wheel::RecordEntry& entry : distribution.files()) {
            files.push_back(entry.path);
        }
        std::ranges::sort(files);
    }
    return description;
}

} // namespace rwheel::ops
