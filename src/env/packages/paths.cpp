#include "env/packages/paths.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "env/venv/venv_config.h"

#include <array>

namespace rwheel::env {
namespace {

/// Beside the program, Windows keeps its runtime, its standard library and the list of where to look for that.
std::size_t windows_suffix_length(std::string_view name) {
    for (const std::string_view suffix : {".exe", ".dll", ".zip", "._pth"}) {
        if (name.ends_with(suffix)) {
            return suffix.size();
        }
    }
    return 0;
}

} // namespace

bool is_interpreter_name(std::string_view name) {
    name.remove_suffix(windows_suffix_length(name));
    for (const std::string_view stem : {"pythonw", "python", "pypyw", "pypy"}) {
        if (name.starts_with(stem)) {
            const std::string_view version = name.substr(stem.size());
            return version.empty() ||
                   (version[0] == '3' && version.find_first_not_of("0123456789.t") == std::string_view::npos);
        }
    }
    return false;
}

bool is_activation_script(std::string_view name) {
    constexpr auto scripts = std::to_array<std::string_view>(
        {"activate", "activate.bat", "activate.csh", "activate.fish", "activate.nu", "activate.ps1", "activate.xsh",
         "activate_this.py", "deactivate.bat", "pydoc.bat"});
    return base::has(scripts, base::to_lower(name));
}

bool is_hook_name(std::string_view name) {
    return name.starts_with("_rwheel_") || (name.starts_with("rwheel-") && name.ends_with(".pth"));
}

std::string prefix_of(const Environment& environment, const base::Path& folder) {
    const std::string relative = environment.relative(folder);
    return relative == "." ? "" : relative + '/';
}

std::string file_key(std::string_view path) {
    return base::host_system() == base::OperatingSystem::Linux ? std::string(path) : base::to_lower(path);
}

std::size_t SameFile::operator()(std::string_view path) const {
    return base::host_is_windows() ? std::hash<std::string>{}(file_key(path)) : std::hash<std::string_view>{}(path);
}

bool SameFile::operator()(std::string_view one, std::string_view other) const {
    return base::host_is_windows() ? base::equals_ignoring_case(one, other) : one == other;
}

std::optional<std::string> locate_recorded(const Environment& environment, const std::string& site_prefix,
                                           std::string_view path) {
    // The system would read only what stands before it.
    if (path.find('\0') != std::string_view::npos) {
        return std::nullopt;
    }
    const bool plain = !path.empty() && path.front() != '/' && path.back() != '/' && path.back() != '.' &&
                       !base::contains(path, "./") && !base::contains(path, "//") && !base::contains(path, ":") &&
                       !base::contains(path, "\\");
    if (plain) {
        return site_prefix + std::string(path);
    }
    const base::Path absolute =
        base::absolute_path(environment.root() / base::to_path(site_prefix) / base::to_path(path));
    if (absolute == environment.root() || !base::is_within(absolute, environment.root())) {
        return std::nullopt;
    }
    return environment.relative(absolute);
}

ReservedPaths::ReservedPaths(const Environment& environment)
    : scripts_prefix_(base::to_lower(prefix_of(environment, environment.scheme.scripts))) {}

bool ReservedPaths::contains(std::string_view path) const {
    const std::string_view top = path.substr(0, path.find('/'));
    if (base::equals_ignoring_case(top, Environment::state_folder_name)) {
        return true;
    }
    // Windows keeps an installation's interpreter in the root, and Python looks for pyvenv.cfg in both places.
    const bool in_scripts = base::equals_ignoring_case(path.substr(0, scripts_prefix_.size()), scripts_prefix_);
    const std::string_view rest = in_scripts ? path.substr(scripts_prefix_.size()) : path;
    const std::string name = base::to_lower(rest.substr(0, rest.find('/')));
    return name == VenvConfig::filename ||
           (is_interpreter_name(name) && (in_scripts || windows_suffix_length(name) > 0));
}

bool is_record_folder(std::string_view path) {
    return path.ends_with(".dist-info") || path.ends_with(".egg-info");
}

bool is_stash_name(std::string_view name) {
    return name.starts_with('~') || name.starts_with(".tmp");
}

bool is_pip_script(std::string_view name) {
    name.remove_suffix(name.ends_with(".exe") ? 4 : 0);
    return name.starts_with("pip") && name.find_first_not_of("0123456789.", 3) == std::string_view::npos;
}

std::string source_of_bytecode(std::string_view filename) {
    return std::string(filename.substr(0, filename.find('.'))) + ".py";
}

} // namespace rwheel::env
