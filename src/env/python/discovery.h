#pragma once

#include "env/python/interpreter.h"

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace rwheel::env {

/// The interpreter of a venv, a conda environment or an installation in `folder`.
std::optional<base::Path> python_in(const base::Path& folder);

/// The interpreter of `VIRTUAL_ENV`, else of the active conda environment.
std::optional<base::Path> activated_python();
/// That, or else the interpreter of `.venv` here or above.
std::optional<base::Path> active_python();

/// The interpreter that `request` names: a file, an environment's folder, a program on PATH, or a
/// `PythonRequest`. An empty request takes the first on PATH.
Interpreter find_interpreter(std::string_view request, const wheel::Cache& cache);

/// Whether `request` asks for any Python of some version, as `3.12` does, and not for one program.
bool is_version_request(std::string_view request);
/// Of the ordinary CPython of that version.
bool fits_version_request(const spec::Version& python, std::string_view request);
/// Of the Python of an environment that exists.
bool fits_version_request(const spec::Target& python, std::string_view request);
/// Offers `is_taken` each Python on this machine that a `PythonRequest` selects, those on PATH first, until it takes
/// one. An open request is offered those of every kind.
std::optional<Interpreter> search_interpreters(std::string_view request, const wheel::Cache& cache,
                                               const std::function<bool(const Interpreter&)>& is_taken);

/// Interpreters that the system lists apart from PATH: on Windows, those of the registry (PEP 514).
std::vector<base::Path> registered_pythons();

} // namespace rwheel::env
