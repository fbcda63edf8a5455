#include "cli/settings/pip_settings.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/options/flags.h"
#include "spec/ini.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

using base::OperatingSystem;
using base::Path;

struct Setting {
    std::string key;
    std::string text;
    std::string origin;
};

std::vector<Path> system_folders() {
    if (base::host_system() == OperatingSystem::Windows) {
        return {base::to_path(base::variable("ALLUSERSPROFILE").value_or("C:\\ProgramData")) / "pip"};
    }
    const std::string listed = base::variable("XDG_CONFIG_DIRS").value_or("");
    std::vector<Path> folders;
    for (const std::string_view folder : base::split(listed.empty() ? "/etc/xdg" : std::string_view(listed), ':')) {
        folders.push_back(base::to_path(folder) / "pip");
    }
    folders.emplace_back("/etc");
    return folders;
}

std::vector<Path> user_folders() {
    const Path home = base::home_directory();
    if (base::host_system() == OperatingSystem::Windows) {
        return {home / "pip", base::to_path(base::variable("APPDATA").value_or("")) / "pip"};
    }
    return {home / ".pip", base::user_config_directory() / "pip"};
}

/// pip would take a remark after a value, or quotes around it, for a part of it, which nobody means.
std::string without_trimmings(std::string_view value) {
    std::vector<std::string_view> lines = base::split_lines(value);
    for (std::string_view& line : lines) {
        line = base::trim(line.substr(0, std::min(line.find(" # "), line.find(" ; "))));
        const bool quoted = line.starts_with('"') || line.starts_with('\'');
        if (quoted && line.find(line.front(), 1) == line.size() - 1) {
            line = line.substr(1, line.size() - 2);
        }
    }
    return base::join(lines, "\n");
}

/// The file's settings by section.
void read_into(std::map<std::string, std::vector<Setting>>& sections, const Path& file) {
    // Text pasted from a web page has no-break spaces, which are white space to pip.
    const auto ini = spec::Ini::parse(base::replace_all(base::read_text_file(file), "\xC2\xA0", " "));
    if (!ini) {
        throw ini.error().within(base::to_text(file)).with_hint("correct pip's configuration, or pass --isolated");
    }
    for (const spec::Ini::Entry& entry : ini->entries) {
        std::string key = base::replace_all(base::to_lower(entry.key), "_", "-");
        key.erase(0, key.starts_with("--") ? 2 : 0);
        if (entry.section.empty()) {
            throw base::bad_input(fmt::format("{}: `{}` is in no section", base::to_text(file), entry.key),
                                  "put the line `[global]` above it");
        }
        sections[entry.section].push_back(
            {key, without_trimmings(entry.value), fmt::format("`{}` in {}", key, base::to_text(file))});
    }
}

/// Keys that would change what pip installs, or where, and that rwheel cannot follow.
constexpr std::string_view unsupported_pip_keys =
    "build-option check-build-dependencies global-option requirements-from-script";

std::vector<std::string_view> keys_of(const Option& option, Dialect dialect) {
    return base::split_words(option.pip_keys.empty() && dialect == Dialect::Pip ? option.pip_shim_keys
                                                                                : option.pip_keys);
}

std::vector<Value> look_up(const Option& option, const std::vector<std::string_view>& keys,
                           const std::vector<Setting>& settings, bool isolated) {
    for (const std::string_view key : isolated ? std::vector<std::string_view>() : keys) {
        const std::string name = variable_name("PIP_", key);
        if (std::vector<Value> values = values_in(base::variable(name).value_or(""), option, name); !values.empty()) {
            return values;
        }
    }
    const auto last = std::find_if(settings.rbegin(), settings.rend(),
                                   [&](const Setting& each) { return base::has(keys, each.key); });
    return last == settings.rend() ? std::vector<Value>{} : values_in(last->text, option, last->origin);
}

std::vector<Value> unsupported_in(const std::vector<Setting>& settings, bool isolated) {
    std::vector<Value> found;
    for (const std::string_view key : base::split_words(unsupported_pip_keys)) {
        for (Value& value : look_up(flags::unsupported, {key}, settings, isolated)) {
            if (!base::has(base::split_words("0 false no off"), base::to_lower(value.text))) {
                found.push_back(std::move(value));
            }
        }
    }
    return found;
}

} // namespace

std::vector<Path> pip_configuration_files(const std::optional<Path>& prefix, bool isolated) {
    const bool windows = base::host_system() == OperatingSystem::Windows;
    const std::string named = base::variable("PIP_CONFIG_FILE").value_or("");
    if (base::equals_ignoring_case(named, windows ? "nul" : "/dev/null")) {
        return {};
    }
    const bool named_exists = !named.empty() && base::is_file(base::to_path(named));
    std::vector<Path> files = system_folders();
    if (!named_exists && !isolated) {
        std::ranges::copy(user_folders(), std::back_inserter(files));
    }
    if (prefix) {
        files.push_back(*prefix);
    }
    for (Path& file : files) {
        file /= windows ? "pip.ini" : "pip.conf";
    }
    std::erase_if(files, [](const Path& file) { return !base::is_file(file); });
    if (named_exists) {
        files.push_back(base::to_path(named));
    }
    return files;
}

Source pip_source(const std::vector<Path>& files, std::string_view command, Dialect dialect, bool isolated) {
    std::map<std::string, std::vector<Setting>> sections;
    for (const Path& file : files) {
        read_into(sections, file);
    }
    std::vector<Setting> settings = sections["global"];
    std::ranges::copy(sections[std::string(command)], std::back_inserter(settings));
    return [settings = std::move(settings), dialect, isolated](const Option& option) {
        if (&option == &flags::unsupported && dialect == Dialect::Pip) {
            return unsupported_in(settings, isolated);
        }
        std::vector<Value> values = look_up(option, keys_of(option, dialect), settings, isolated);
        // pip has long read these two backwards, so people write both `0` and `1` to turn them on.
        if (!values.empty() && (&option == &flags::no_cache || &option == &flags::no_build_isolation)) {
            values.back().text = "true";
        }
        return values;
    };
}

} // namespace rwheel::cli
