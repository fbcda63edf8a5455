#include "spec/ini.h"

#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::spec {

base::Result<Ini> Ini::parse(std::string_view text) {
    Ini ini;
    std::optional<std::string> section;
    std::optional<std::size_t> key_indent;
    std::size_t number = 0;
    for (const std::string_view raw : base::split_lines(text)) {
        ++number;
        const std::string_view line = base::trim(raw);
        if (line.empty() || line.starts_with('#') || line.starts_with(';')) {
            continue;
        }
        const auto indent = static_cast<std::size_t>(line.data() - raw.data());
        const std::size_t delimiter = line.find_first_of("=:");
        if (key_indent && indent > *key_indent) {
            std::string& value = ini.entries.back().value;
            value += fmt::format("{}{}", value.empty() ? "" : "\n", line);
        } else if (line.starts_with('[') && base::contains(line, "]")) {
            section = base::trim(line.substr(1, line.rfind(']') - 1));
            key_indent.reset();
        } else if (section && delimiter != std::string_view::npos) {
            ini.entries.push_back({*section, std::string(base::trim(line.substr(0, delimiter))),
                                   std::string(base::trim(line.substr(delimiter + 1)))});
            key_indent = indent;
        } else {
            return base::bad_input(
                fmt::format("line {}: expected {}", number, section ? "`key = value`" : "`[section]`"));
        }
    }
    return ini;
}

std::optional<std::string> Ini::find(std::string_view section, std::string_view key) const {
    std::optional<std::string> value;
    for (const Entry& entry : entries) {
        if (entry.section == section && base::equals_ignoring_case(entry.key, key)) {
            value = entry.value;
        }
    }
    return value;
}

} // namespace rwheel::spec
