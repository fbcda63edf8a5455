#include "spec/metadata.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>
#include <cstring>

namespace rwheel::spec {
namespace {

std::size_t find_blank_line(std::string_view text) {
    for (std::string_view rest = text; base::contains(rest, "\n");) {
        const std::size_t start = text.size() - rest.size();
        if (base::take_line(rest).empty()) {
            return start;
        }
    }
    return std::string_view::npos;
}

/// Moves `line` up in `text` to follow `value`, and returns both as one value.
std::string_view unfold(std::string& text, std::string_view value, std::string_view line) {
    if (value.empty()) {
        return line;
    }
    char* end = text.data() + (value.data() - text.data()) + value.size();
    *end = '\n';
    std::memmove(end + 1, line.data(), line.size());
    return {value.data(), value.size() + 1 + line.size()};
}

base::Result<std::vector<Requirement>> requirements_of(const Headers& headers, bool strict) {
    const auto lines = headers.all("Requires-Dist");
    std::vector<Requirement> requirements;
    requirements.reserve(lines.size());
    for (const std::string_view line : lines) {
        auto requirement = line.find('\n') == std::string_view::npos
                               ? Requirement::parse_leniently(line)
                               : Requirement::parse_leniently(base::replace_all(line, "\n", " "));
        if (requirement) {
            requirements.push_back(*std::move(requirement));
        } else if (strict) {
            return requirement.error().within("in Requires-Dist");
        }
    }
    return requirements;
}

std::vector<PackageName> extras_of(const Headers& headers) {
    std::vector<PackageName> extras;
    for (const std::string_view line : headers.all("Provides-Extra")) {
        if (auto extra = PackageName::parse(line)) {
            extras.push_back(*std::move(extra));
        }
    }
    return extras;
}

Version format_version(const Headers& headers) {
    const auto version = Version::parse(headers.first("Metadata-Version"));
    return version ? *version : Version();
}

base::Result<CoreMetadata> parse_fields(std::string_view text, bool strict) {
    auto identity = CoreMetadata::parse_identity(text);
    if (!identity) {
        return identity;
    }
    CoreMetadata metadata = *std::move(identity);
    const Headers& headers = metadata.headers;
    if (strict && format_version(headers).release_at(0) > 2) {
        return base::bad_input(fmt::format("metadata version {} is newer than rwheel knows", format_version(headers)),
                               "update rwheel");
    }
    auto requirements = requirements_of(headers, strict);
    if (!requirements) {
        return requirements.error();
    }
    metadata.requirements = *std::move(requirements);
    // Like pip, take an unreadable Requires-Python as none.
    if (auto python = SpecifierSet::parse_leniently(headers.first("Requires-Python"))) {
        metadata.requires_python = *std::move(python);
    }
    metadata.extras = extras_of(headers);
    return metadata;
}

} // namespace

Headers Headers::parse(std::string_view text) {
    const auto own_text = std::make_shared<std::string>(without_body(without_byte_order_mark(text)));
    std::string_view rest = *own_text;
    std::vector<Field> fields;
    for (std::string_view line = base::take_line(rest); !line.empty(); line = base::take_line(rest)) {
        if (is_blank(line.front()) && !fields.empty()) {
            fields.back().value = unfold(*own_text, fields.back().value, base::trim(line));
        } else if (const auto field = base::split_once(line, ':')) {
            fields.push_back({field->first, base::trim(field->second)});
        }
    }
    Headers headers;
    headers.text_ = own_text;
    headers.fields_ = std::move(fields);
    return headers;
}

bool Headers::is_complete(std::string_view text) {
    return find_blank_line(text) != std::string_view::npos;
}

std::string Headers::without_body(std::string_view text) {
    return std::string(text.substr(0, find_blank_line(text)));
}

std::string_view Headers::first(std::string_view name) const {
    const auto found =
        std::ranges::find_if(fields_, [&](const auto& field) { return base::equals_ignoring_case(field.name, name); });
    return found == fields_.end() ? std::string_view() : found->value;
}

std::vector<std::string_view> Headers::all(std::string_view name) const {
    std::vector<std::string_view> values;
    for (const auto& [key, value] : fields_) {
        if (base::equals_ignoring_case(key, name)) {
            values.push_back(value);
        }
    }
    return values;
}

base::Json Headers::to_json() const {
    const auto repeatable = base::split_words(
        "classifier dynamic import_name import_namespace license_file obsoletes_dist platform project_url "
        "provides_dist provides_extra requires_dist requires_external supported_platform");
    base::Json json = base::Json::Object();
    for (const auto& [name, value] : fields_) {
        const std::string key = base::replace_all(base::to_lower(name), "-", "_");
        if (!json[key].is_null()) {
            continue;
        }
        if (key == "keywords") {
            json.set(key,
                     base::Json::array_of(
                         base::contains(value, ",") ? base::split(value, ',') : base::split_words(value), base::trim));
        } else {
            json.set(key, base::has(repeatable, key) ? base::Json::array_of(all(name)) : base::Json(value));
        }
    }
    return json;
}

std::string Headers::to_string() const {
    std::string text;
    for (const auto& [key, value] : fields_) {
        text += fmt::format("{}: {}\n", key, base::replace_all(value, "\n", "\n        "));
    }
    return text;
}

base::Result<CoreMetadata> CoreMetadata::parse(std::string_view text) {
    return parse_fields(text, true);
}

base::Result<CoreMetadata> CoreMetadata::parse_installed(std::string_view text) {
    return parse_fields(text, false);
}

base::Result<CoreMetadata> CoreMetadata::parse_identity(std::string_view text) {
    Headers headers = Headers::parse(text);
    auto name = PackageName::parse(headers.first("Name"));
    auto version = Version::parse(headers.first("Version"));
    if (!name || !version) {
        const std::string_view field = name ? "Version" : "Name";
        return headers.first(field).empty() ? base::bad_input(fmt::format("the metadata has no {} field", field))
                                            : (name ? version.error() : name.error()).within("in the metadata");
    }
    return CoreMetadata{.name = *std::move(name), .version = *std::move(version), .headers = std::move(headers)};
}

std::optional<std::vector<std::string>> CoreMetadata::import_names() const {
    const auto lines = headers.all("Import-Name");
    if (lines.empty()) {
        return std::nullopt;
    }
    std::vector<std::string> names;
    for (const std::string_view line : lines) {
        if (!line.empty() && !base::contains(line, ";")) {
            names.emplace_back(line);
        }
    }
    return names;
}

bool CoreMetadata::has_static_dependencies() const {
    return format_version(headers) >= Version::from_release({2, 2}) &&
           std::ranges::none_of(headers.all("Dynamic"), [](std::string_view field) {
               const std::string name = base::to_lower(field);
               return name == "requires-dist" || name == "requires-python" || name == "provides-extra";
           });
}

} // namespace rwheel::spec
