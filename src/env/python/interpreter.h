#pragma once

#include "base/fs/path.h"
#include "spec/target.h"
#include "wheel/cache.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::env {

/// Where each kind of file goes, in the wheel specification's terms.
struct Scheme {
    base::Path purelib;
    base::Path platlib;
    base::Path scripts;
    base::Path data;
    /// Each distribution's headers go in a folder of its own below this.
    base::Path headers;
};

/// What the way of starting a Python adds to the folders that it imports from.
struct Startup {
    /// `PYTHONPATH`.
    std::vector<base::Path> python_path;
    bool has_user_site = false;
    /// All of `sys.path`, where Python itself has told it.
    std::vector<base::Path> told_path;
};

/// A Python that runs on this machine.
struct Interpreter {
    /// Absolute. A venv's link is not followed, or scripts would run outside the venv.
    base::Path executable;
    /// The interpreter that its venvs are made from.
    base::Path base_executable;
    /// The venv's folder, if it is in one.
    std::optional<base::Path> venv;
    spec::Target target;
    /// "cpython-312", as in the names of bytecode files.
    std::string cache_tag;
    /// Changes when the interpreter is replaced.
    std::string fingerprint;

    base::Path stdlib;
    Scheme scheme;
    Scheme user_scheme;
    /// Relative to the folder of a venv made from it.
    Scheme venv_scheme;
    /// The installation's folders of packages, if it sees them; first match first.
    std::vector<base::Path> site_folders;
    /// As under `-I`, until `start_as_callers` is called.
    Startup startup;

    /// Runs it once, and remembers the answer for every venv that shares its binary.
    static Interpreter query(const base::Path& executable, const wheel::Cache& cache);

    /// This interpreter as it is, or would be, when started from a venv.
    [[nodiscard]] Interpreter in_venv(const base::Path& folder, const base::Path& venv_executable,
                                      bool system_site_packages) const;

    /// Makes `startup` what this process's variables would make it.
    void start_as_callers();
    /// The `._pth` file of an embedded Python, which fixes its path.
    [[nodiscard]] std::optional<base::Path> path_file() const;

    [[nodiscard]] bool is_windows() const noexcept { return target.platform().os == spec::Os::Windows; }
};

} // namespace rwheel::env
