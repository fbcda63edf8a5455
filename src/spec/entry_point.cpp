#include "spec/entry_point.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

bool is_dotted_identifier(std::string_view text) {
    const auto allowed = [](char c) { return is_alphanumeric(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80; };
    return std::ranges::all_of(base::split(text, '.'), [&](std::string_view part) {
        return !part.empty() && std::ranges::all_of(part, allowed);
    });
}

bool is_file_name(std::string_view name) {
    const auto forbidden = [](char c) { return c == '/' || c == '\\' || base::is_control(c); };
    const bool has_drive = name.size() > 1 && name[1] == ':';
    return !name.empty() && name != "." && name != ".." && !has_drive && std::ranges::none_of(name, forbidden);
}

base::Result<EntryPoint> script_from(std::string_view name, std::string_view value, bool gui) {
    if (!is_file_name(name)) {
        return base::bad_input(fmt::format("the script name `{}` is not a plain file name", name));
    }
    const auto target = base::split_once(value.substr(0, value.find('[')), ':');
    if (!target || !is_dotted_identifier(base::trim(target->first)) ||
        !is_dotted_identifier(base::trim(target->second))) {
        return base::bad_input(fmt::format("the script `{}` names `{}`, and not `module:function`", name, value));
    }
    return EntryPoint{std::string(name), std::string(base::trim(target->first)),
                      std::string(base::trim(target->second)), gui};
}

} // namespace

base::Result<std::vector<EntryPoint>> EntryPoint::parse_scripts(std::string_view text) {
    // Lines are read one by one, as importlib.metadata does: indentation continues nothing, and a slip in a group
    // of plug-ins must not stop an install.
    std::vector<EntryPoint> scripts;
    std::string_view group;
    for (const std::string_view raw : base::split_lines(text)) {
        const std::string_view line = base::trim(raw);
        const auto entry = line.starts_with('#') || line.starts_with(';') ? std::nullopt : base::split_once(line, '=');
        if (line.starts_with('[') && base::contains(line, "]")) {
            group = base::trim(line.substr(1, line.find(']') - 1));
        } else if (entry && (group == "console_scripts" || group == "gui_scripts")) {
            auto script = script_from(base::trim(entry->first), base::trim(entry->second), group == "gui_scripts");
            if (!script) {
                return script.error();
            }
            scripts.push_back(*std::move(script));
        }
    }
    return scripts;
}

} // namespace rwheel::spec
