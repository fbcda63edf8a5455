#include "spec/metadata.h"

#include "base/format.h"
#include "base/text.h"
#include "spec/characters.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

std::string_view take_line(std::string_view& text) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    return line.substr(0, line.find_last_not_of('\r') + 1);
}

Version format_version(const Headers& headers) {
    const auto version = Version::parse(headers.first("Metadata-Version"));
    return version ? *version : Version();
}

base::Result<CoreMetadata> parse_fields(std::string_view text, bool strict) {
    Headers headers = Headers::parse(text);
    if (strict && format_version(headers).release_at(0) > 2) {
        return base::bad_input(fmt::format("metadata version {} is newer than rwheel knows", format_version(headers)),
                               "update rwheel");
    }
    auto name = PackageName::parse(headers.first("Name"));
    auto version = Version::parse(headers.first("Version"));
    if (!name || !version) {
        const std::string_view field = name ? "Version" : "Name";
        return headers.first(field).empty() ? base::bad_input(fmt::format("the metadata has no {} field", field))
                                            : (name ? version.error() : name.error()).within("in the metadata");
    }
    CoreMetadata metadata{.name = *std::move(name), .version = *std::move(version)};
    for (const std::string& line : headers.all("Requires-Dist")) {
        auto requirement = Requirement::parse_leniently(base::replace_all(line, "\n", " "));
        if (requirement) {
            metadata.requirements.push_back(*std::move(requirement));
        } else if (strict) {
            return requirement.error().within("in Requires-Dist");
        }
    }
    // Like pip, take an unreadable Requires-Python as none.
    if (auto python = SpecifierSet::parse_leniently(headers.first("Requires-Python"))) {
        metadata.requires_python = *std::move(python);
    }
    for (const std::string& line : headers.all("Provides-Extra")) {
        if (auto extra = PackageName::parse(line)) {
            metadata.extras.push_back(*std::move(extra));
        }
    }
    metadata.headers = std::move(headers);
    return metadata;
}

} // namespace

Headers Headers::parse(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    Headers headers;
    for (std::string_view line = take_line(text); !line.empty(); line = take_line(text)) {
        if (is_blank(line.front()) && !headers.fields_.empty()) {
            std::string& value = headers.fields_.back().second;
            value += value.empty() ? "" : "\n";
            value += base::trim(line);
        } else if (const auto field = base::split_once(line, ':')) {
            headers.fields_.emplace_back(field->first, base::trim(field->second));
        }
    }
    return headers;
}

bool Headers::is_complete(std::string_view text) {
    return base::contains(text, "\n\n") || base::contains(text, "\n\r\n");
}

std::string_view Headers::first(std::string_view name) const {
    const auto found =
        std::ranges::find_if(fields_, [&](const auto& field) { return base::equals_ignoring_case(field.first, name); });
    return found == fields_.end() ? std::string_view() : found->second;
}

std::vector<std::string> Headers::all(std::string_view name) const {
    std::vector<std::string> values;
    for (const auto& [key, value] : fields_) {
        if (base::equals_ignoring_case(key, name)) {
            values.push_back(value);
        }
    }
    return values;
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

std::optional<std::vector<std::string>> CoreMetadata::import_names() const {
    const auto lines = headers.all("Import-Name");
    if (lines.empty()) {
        return std::nullopt;
    }
    std::vector<std::string> names;
    std::ranges::copy_if(lines, std::back_inserter(names),
                         [](const std::string& line) { return !line.empty() && !base::contains(line, ";"); });
    return names;
}

bool CoreMetadata::has_static_dependencies() const {
    return format_version(headers) >= Version::from_release({2, 2}) &&
           std::ranges::none_of(headers.all("Dynamic"), [](const std::string& field) {
               return base::equals_ignoring_case(field, "Requires-Dist");
           });
}

} // namespace rwheel::spec
