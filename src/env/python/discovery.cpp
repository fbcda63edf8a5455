#include "env/python/discovery.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/python/managed.h"
#include "env/python/request.h"
#include "env/venv/venv_config.h"

#include <algorithm>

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

/// Windows refuses to look for a name with the signs of a range.
bool may_be_path(std::string_view request) {
    return request.find_first_of("<>*") == std::string_view::npos;
}

std::vector<Path> candidates_for(const PythonRequest& request) {
    std::vector<Path> found;
    for (const std::string& name : request.program_names()) {
        std::ranges::copy(base::find_programs(name), std::back_inserter(found));
    }
    std::ranges::copy(registered_pythons(), std::back_inserter(found));
    for (const ManagedPython& managed : managed_pythons_of_any_kind()) {
        if (request.has_version(managed.version)) {
            found.push_back(*python_in(managed.folder));
        }
    }
    return found;
}

std::optional<Interpreter> query_if_sound(const Path& candidate, const wheel::Cache& cache) {
    try {
        return Interpreter::query(candidate, cache);
    } catch (const base::Error& error) {
        // PATH often holds a Python 2, or a shim for a version that is not selected.
        if (error.kind() != base::ErrorKind::BadInput) {
            throw;
        }
        return std::nullopt;
    }
}

} // namespace

std::optional<Path> python_in(const Path& folder) {
    const bool windows = base::host_is_windows();
    for (const char* name : {windows ? "Scripts/python.exe" : "bin/python", windows ? "python.exe" : "bin/python3"}) {
        // A dangling link counts, so that a broken venv is reported and not passed over.
        if (base::entry_info(folder / name)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

std::optional<Path> activated_python() {
    if (const auto venv = folder_from("VIRTUAL_ENV")) {
        return required_python_in(*venv, "VIRTUAL_ENV", "unset that variable, or make a venv there with `rwheel venv`");
    }
    // conda's own base environment is active in every shell, and is nobody's choice.
    if (const auto conda = folder_from("CONDA_PREFIX"); conda && base::variable("CONDA_DEFAULT_ENV") != "base") {
        return required_python_in(*conda, "the active conda environment", "run `conda install python` in it first");
    }
    return std::nullopt;
}

std::optional<Path> active_python() {
    if (auto python = activated_python()) {
        return python;
    }
    for (const Path& folder : base::folders_up_from(base::current_directory())) {
        if (const Path venv = folder / ".venv"; python_in(venv) || VenvConfig::read(venv)) {
            return required_python_in(
                venv, "the nearest .venv",
                fmt::format("`rwheel venv --allow-existing {}` puts one back, and keeps the packages",
                            base::to_text(venv)));
        }
    }
    return std::nullopt;
}

bool is_version_request(std::string_view request) {
    const auto parsed = request.starts_with("python") ? std::nullopt : PythonRequest::parse(request);
    return parsed && (parsed->implementation.empty() || parsed->implementation == "cpython") &&
           !(may_be_path(request) && base::exists(base::to_path(request)));
}

bool fits_version_request(const spec::Version& python, std::string_view request) {
    const auto parsed = PythonRequest::parse(request);
    return parsed && parsed->is_ordinary() && parsed->has_version(python);
}

bool fits_version_request(const spec::Target& python, std::string_view request) {
    const auto parsed = PythonRequest::parse(request);
    return parsed && parsed->allows(python);
}

std::optional<Interpreter> search_interpreters(std::string_view request, const wheel::Cache& cache,
                                               const std::function<bool(const Interpreter&)>& is_taken) {
    const PythonRequest wanted = PythonRequest::parse(request).value();
    for (const Path& candidate : candidates_for(wanted)) {
        auto interpreter = query_if_sound(candidate, cache);
        if (interpreter &&
            (wanted.is_open() ? wanted.allows(interpreter->target) : wanted.selects(interpreter->target)) &&
            is_taken(*interpreter)) {
            return interpreter;
        }
    }
    return std::nullopt;
}

Interpreter find_interpreter(std::string_view request, const wheel::Cache& cache) {
    const auto version = PythonRequest::parse(request);
    const Path path = base::to_path(version && !may_be_path(request) ? "" : request);
    if (const auto python = path.empty() ? std::nullopt : python_in(path)) {
        return Interpreter::query(*python, cache);
    }
    if (!version && base::is_directory(path)) {
        throw base::bad_input(fmt::format("there is no Python in the folder `{}`", request),
                              "name a venv or an interpreter, or make a venv there with `rwheel venv`");
    }
    if (path.has_parent_path() || (!path.empty() && base::is_file(path))) {
        return Interpreter::query(path, cache);
    }
    if (auto found =
            version ? search_interpreters(request, cache, [](const Interpreter&) { return true; }) : std::nullopt) {
        return std::move(*found);
    }
    if (const auto program = version ? std::nullopt : base::find_program(request)) {
        return Interpreter::query(*program, cache);
    }
    throw base::bad_input(request.empty() ? "found no Python on PATH" : fmt::format("found no Python `{}`", request),
                          fmt::format("install one with `rwheel python install{}{}`, or give its path with --python",
                                      is_version_request(request) && !request.empty() ? " " : "",
                                      is_version_request(request) ? request : ""));
}

} // namespace rwheel::env
