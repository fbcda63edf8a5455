#include "env/paths.h"

#include "base/system.h"
#include "base/text.h"
#include "env/venv_config.h"

namespace rwheel::env {
namespace {

bool is_interpreter_name(std::string_view name) {
    name.remove_suffix(name.ends_with(".exe") ? 4 : 0);
    for (const std::string_view stem : {"pythonw", "python", "pypyw", "pypy"}) {
        if (name.starts_with(stem)) {
            const std::string_view version = name.substr(stem.size());
            return version.empty() ||
                   (version[0] == '3' && version.find_first_not_of("0123456789.t") == std::string_view::npos);
        }
    }
    return false;
}

} // namespace

std::string prefix_of(const Environment& environment, const base::Path& folder) {
    const std::string relative = environment.relative(folder);
    return relative == "." ? "" : relative + '/';
}

std::string_view parent_of(std::string_view path) {
    const auto slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view filename_of(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string file_key(std::string_view path) {
    return base::host_system() == base::OperatingSystem::Linux ? std::string(path) : base::to_lower(path);
}

std::optional<std::string> locate_recorded(const Environment& environment, const std::string& site_prefix,
                                           std::string_view path) {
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
    return name == VenvConfig::filename || (is_interpreter_name(name) && (in_scripts || name.ends_with(".exe")));
}

std::string source_of_bytecode(std::string_view filename) {
    return std::string(filename.substr(0, filename.find('.'))) + ".py";
}

} // namespace rwheel::env
