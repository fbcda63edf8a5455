#include "ops/inspect/description.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/legacy.h"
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

/// Many projects give it only among their other URLs.
std::string_view home_page(const spec::Headers& headers) {
    for (const std::string_view entry : headers.all("Project-URL")) {
        const auto parts = base::split_once(entry, ',');
        if (parts &&
            base::replace_all(spec::normalize_name(base::replace_all(parts->first, " ", "")), "-", "") == "homepage") {
            return parts->second;
        }
    }
    return "";
}

void add_details(Description& description, const env::Distribution& distribution) {
    const spec::Headers& headers = distribution.metadata.headers;
    const auto texts = [](const std::vector<std::string_view>& views) {
        return std::vector<std::string>(views.begin(), views.end());
    };
    const std::string points =
        base::read_file_if_present(env::metadata_folder(distribution.folder) / "entry_points.txt").value_or("");
    description.more_fields = {{"Metadata-Version", std::string(headers.first("Metadata-Version"))},
                               {"Installer", distribution.installer()}};
    description.lists = {{"Classifiers", texts(headers.all("Classifier"))},
                         {"Entry-points", texts(base::split_lines(points))},
                         {"Project-URLs", texts(headers.all("Project-URL"))}};
}

} // namespace

std::string Description::to_string() const {
    const auto line = [&](std::string_view label, std::string_view value) {
        return fmt::format("{}:{}{}\n", label, value.empty() && !as_pip ? "" : " ", value);
    };
    std::string text = line("Name", package.name) + line("Version", package.version);
    for (const auto& [label, value] : fields) {
        text += line(label, value);
    }
    text += line("Location", base::to_text(location));
    text += package.editable_location.empty() ? "" : line("Editable project location", package.editable_location);
    text += package.satisfied_by.empty() ? "" : line("Satisfied-by", package.satisfied_by);
    text += line("Requires", base::join(dependencies, ", ")) + line("Required-by", base::join(dependents, ", "));
    for (const auto& [label, value] : more_fields) {
        text += line(label, value);
    }
    for (const auto& [label, items] : lists) {
        text += label + ":\n";
        for (const std::string& item : items) {
            text += fmt::format("  {}\n", base::trim(item));
        }
    }
    return text;
}

base::Json Description::to_json() const {
    base::Json json = package.to_json();
    const auto key = [](const std::string& label) { return base::replace_all(base::to_lower(label), "-", "_"); };
    for (const auto* part : {&fields, &more_fields}) {
        for (const auto& [label, value] : *part) {
            json.set(key(label), value);
        }
    }
    json.set("location", base::to_text(location));
    json.set("requires", base::Json::array_of(dependencies));
    json.set("required_by", base::Json::array_of(dependents));
    for (const auto& [label, items] : lists) {
        json.set(key(label), base::Json::array_of(items));
    }
    return json;
}

Description describe(const env::Distribution& distribution, const env::Installed& installed, const spec::Target& target,
                     const DescribeOptions& options) {
    const InstalledGraph graph = InstalledGraph::of(installed, target);
    Description description{.package = ListedPackage::of(distribution, options.as_pip),
                            .location = distribution.location(),
                            .dependencies = names_in(graph.dependencies.at(distribution.name())),
                            .dependents = names_in(graph.dependents.at(distribution.name())),
                            .as_pip = options.as_pip};
    const spec::Headers& headers = distribution.metadata.headers;
    const char* licence = headers.first("License-Expression").empty() ? "License" : "License-Expression";
    for (const std::string_view label : {"Summary", "Home-page", "Author", "Author-email", licence}) {
        const std::string_view value = base::trim(
            label == "Home-page" && headers.first(label).empty() ? home_page(headers) : headers.first(label));
        // A whole licence in that field has lines of its own that look like fields.
        if (!value.empty() || options.as_pip) {
            description.fields.emplace_back(label, value.substr(0, value.find_first_of("\r\n")));
        }
    }
    for (std::string& name : description.dependents) {
        name = options.as_pip ? installed.find(*spec::PackageName::parse(name))->metadata.headers.first("Name") : name;
    }
    if (options.details) {
        add_details(description, distribution);
    }
    if (options.files) {
        std::vector<std::string>& files = description.lists.emplace_back("Files", std::vector<std::string>()).second;
        for (const wheel::RecordEntry& entry : distribution.files()) {
            files.push_back(entry.path);
        }
        std::ranges::sort(files);
    }
    return description;
}

} // namespace rwheel::ops
