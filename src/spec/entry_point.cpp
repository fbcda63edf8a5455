#include "spec/entry_point.h"

#include "base/format.h"
#include "base/text.h"
#include "spec/characters.h"
#include "spec/ini.h"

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
    const auto forbidden = [](char c) { return c == '/' || c == '\\' || static_cast<unsigned char>(c) < 0x20; };
    const bool has_drive = name.size() > 1 && name[1] == ':';
    return !name.empty() && name != "." && name != ".." && !has_drive && std::ranges::none_of(name, forbidden);
}

} // namespace

base::Result<std::vector<EntryPoint>> EntryPoint::parse_scripts(std::string_view text) {
    // Lines are read one by one, as importlib.metadata does: indentation continues nothing, and a slip in a group
    // of plug-ins must not stop an install.
    std::string kept;
    for (const std::string_view raw : base::split_lines(text)) {
        if (const std::string_view line = base::trim(raw); line.starts_with('[') || base::contains(line, "=")) {
            kept += line;
        }
        kept += '\n';
    }
    const auto ini = Ini::parse(kept, "=");
    if (!ini) {
        return ini.error();
    }
    std::vector<EntryPoint> scripts;
    for (const auto& [section, name, value] : ini->entries) {
        if (section != "console_scripts" && section != "gui_scripts") {
            continue;
        }
        if (!is_file_name(name)) {
            return base::bad_input(fmt::format("the script name `{}` is not a plain file name", name));
        }
        const auto target = base::split_once(base::split(value, '[').front(), ':');
        if (!target || !is_dotted_identifier(base::trim(target->first)) ||
            !is_dotted_identifier(base::trim(target->second))) {
            return base::bad_input(fmt::format("the script `{}` names `{}`, and not `module:function`", name, value));
        }
        scripts.push_back({name, std::string(base::trim(target->first)), std::string(base::trim(target->second)),
                           section == "gui_scripts"});
    }
    return scripts;
}

} // namespace rwheel::spec
