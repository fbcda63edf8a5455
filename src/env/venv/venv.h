#pragma once

#include "base/reporter.h"
#include "env/environment.h"

#include <optional>
#include <string>

namespace rwheel::env {

struct VenvOptions {
    enum class Existing {
        Refuse, ///< The folder must be absent or empty.
        Leave,  ///< The same, but a venv that is there is no fault. Only for `create_venv_alone`.
        Keep,   ///< Write the venv's own files, and leave the rest.
        Clear,  ///< First remove what belongs to the venv that is there.
    };
    Existing existing = Existing::Refuse;
    std::optional<std::string> prompt;
    bool system_site_packages = false;
    /// Scripts find the interpreter beside them, so that the folder may be moved.
    bool relocatable = false;
};

/// Makes a venv without packages (PEP 405). A folder that was absent or empty gets a whole venv or none. It takes no
/// lock, so the caller must hold the environment's, or have the folder to itself.
Environment create_venv(const Interpreter& interpreter, const base::Path& folder, const VenvOptions& options);

/// The same, once no other command is making or changing a venv there. Nothing if it leaves one that is there.
std::optional<Environment> create_venv_alone(const Interpreter& interpreter, const base::Path& folder,
                                             const VenvOptions& options, base::Reporter& reporter);

/// The environment that `create_venv` would give; nothing is written.
Environment planned_venv(const Interpreter& interpreter, const base::Path& folder, const VenvOptions& options);

/// Puts the programs that start a venv's `interpreter` in its scripts folder. Each system has its own way.
void place_venv_executables(const Interpreter& interpreter);

} // namespace rwheel::env
