#include "env/python/discovery.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/venv/venv_config.h"

#include <algorithm>
#include <map>

namespace rwheel::env {
namespace {

using base::Path;

std::optional<Path> folder_from(std::string_view variable) {
    const auto value = base::variable(variable);
    return value && !value->empty() ? std::optional(base::absolute_path(base::to_path(*value))) : std::nullopt;
}

Path required_python_in(const Path& folder, std::string_view named_by, std::string_view next_step) {
    if (auto python = python_in(folder)) {
        return *python;
    }
    throw base::bad_input(fmt::format("{} is `{}`, but there is no Python in it", named_by, base::to_text(folder)),
                          std::string(next_step));
}

/// The numbers in `3.12`, `python3.12`, `cpython@3.12` or `cpython-3.12.4-linux-x86_64-gnu`.
std::optional<std::vector<std::uint64_t>> requested_version(std::string_view request) {
    for (const std::string_view prefix : {"cpython", "python", "-", "@"}) {
        request.remove_prefix(request.starts_with(prefix) ? prefix.size() : 0);
    }
    if (request.empty()) {
        return std::vector<std::uint64_t>{};
    }
    const auto version = spec::Version::parse(base::split(request, '-').front());
    return version ? std::optional(version->release()) : std::nullopt;
}

bool is_in_series(const std::vector<std::uint64_t>& release, const std::vector<std::uint64_t>& version) {
    return std::ranges::mismatch(version, release).in1 == version.end();
}

bool has_version(const Interpreter& interpreter, const std::vector<std::uint64_t>& version) {
    return is_in_series(interpreter.target.python().release(), version);
}

Path uv_python_folder() {
    if (auto named = folder_from("UV_PYTHON_INSTALL_DIR")) {
        return std::move(*named);
    }
    const bool windows = base::host_system() == base::OperatingSystem::Windows;
    return (windows ? base::user_config_directory()
                    : folder_from("XDG_DATA_HOME").value_or(base::home_directory() / ".local/share")) /
           "uv" / "python";
}

/// Those that `uv python install` has put in folders such as `cpython-3.12.4-linux-x86_64-gnu`, newest first.
std::vector<Path> uv_pythons(const std::vector<std::uint64_t>& version) {
    std::multimap<std::vector<std::uint64_t>, Path, std::greater<>> found;
    const Path folder = uv_python_folder();
    for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
        const auto release = requested_version(entry.name);
        const auto python =
            release && is_in_series(*release, version) ? python_in(folder / base::to_path(entry.name)) : std::nullopt;
        if (python) {
            found.emplace(*release, *python);
        }
    }
    std::vector<Path> pythons;
    std::ranges::transform(found, std::back_inserter(pythons), [](const auto& each) { return each.second; });
    return pythons;
}

std::vector<Path> candidates_for(const std::vector<std::uint64_t>& version) {
    std::vector<std::string> names{"python3", "python"};
    if (version.size() > 1) {
        names.insert(names.begin(), fmt::format("python{}.{}", version[0], version[1]));
    }
    std::vector<Path> found;
    for (const std::string& name : names) {
        std::ranges::copy(base::find_programs(name), std::back_inserter(found));
    }
    std::ranges::copy(registered_pythons(), std::back_inserter(found));
    std::ranges::copy(uv_pythons(version), std::back_inserter(found));
    return found;
}

std::optional<Interpreter> search(const std::vector<std::uint64_t>& version, const wheel::Cache& cache) {
    for (const Path& candidate : candidates_for(version)) {
        try {
            Interpreter interpreter = Interpreter::query(candidate, cache);
            if (has_version(interpreter, version)) {
                return interpreter;
            }
        } catch (const base::Error& error) {
            // PATH often holds a Python 2, or a shim for a version that is not selected.
            if (error.kind() != base::ErrorKind::BadInput) {
                throw;
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<Path> python_in(const Path& folder) {
    const bool windows = base::host_system() == base::OperatingSystem::Windows;
    for (const char* name : {windows ? "Scripts/python.exe" : "bin/python", windows ? "python.exe" : "bin/python3"}) {
        // A dangling link counts, so that a broken venv is reported and not passed over.
        if (base::entry_info(folder / name)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

std::optional<Path> active_python() {
    if (const auto venv = folder_from("VIRTUAL_ENV")) {
        return required_python_in(*venv, "VIRTUAL_ENV", "unset that variable, or make a venv there with `rwheel venv`");
    }
    // conda's own base environment is active in every shell, and is nobody's choice.
    if (const auto conda = folder_from("CONDA_PREFIX"); conda && base::variable("CONDA_DEFAULT_ENV") != "base") {
        return required_python_in(*conda, "the active conda environment", "run `conda install python` in it first");
    }
    for (const Path& folder : base::folders_up_from(base::current_directory())) {
        if (const Path venv = folder / ".venv"; python_in(venv) || base::exists(venv / VenvConfig::filename)) {
            return required_python_in(
                venv, "the nearest .venv",
                fmt::format("`rwheel venv --allow-existing {}` puts one back, and keeps the packages",
                            base::to_text(venv)));
        }
    }
    return std::nullopt;
}

bool is_version_request(std::string_view request) {
    return !request.starts_with("python") && requested_version(request) && !base::exists(base::to_path(request));
}

bool fits_version_request(const Interpreter& interpreter, std::string_view request) {
    const auto version = requested_version(request);
    return version && has_version(interpreter, *version);
}

Interpreter find_interpreter(std::string_view request, const wheel::Cache& cache) {
    const Path path = base::to_path(request);
    const auto version = requested_version(request);
    if (const auto python = request.empty() ? std::nullopt : python_in(path)) {
        return Interpreter::query(*python, cache);
    }
    if (base::is_directory(path) && !version) {
        throw base::bad_input(fmt::format("there is no Python in the folder `{}`", request),
                              "name a venv or an interpreter, or make a venv there with `rwheel venv`");
    }
    if (path.has_parent_path() || base::is_file(path)) {
        return Interpreter::query(path, cache);
    }
    if (auto found = version ? search(*version, cache) : std::nullopt) {
        return std::move(*found);
    }
    if (const auto program = version ? std::nullopt : base::find_program(request)) {
        return Interpreter::query(*program, cache);
    }
    throw base::bad_input(request.empty() ? "found no Python on PATH" : fmt::format("found no Python `{}`", request),
                          "install one, or give its path with --python");
}

} // namespace rwheel::env
