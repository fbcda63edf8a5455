#pragma once

#include "env/verify/check_plan.h"
#include "wheel/cache.h"

/// What programs that are not installed, such as an application and its plug-ins, import of the packages that are.
///
/// It is read from their sources, as running them could start servers, downloads and installers.
namespace rwheel::env {

struct Program {
    std::string name;
    /// The file that is loaded first. Its own modules are sought in the folder of that.
    base::Path entry;
    /// Stands for the text of that file, as for `python -c`.
    std::string code;
    /// For a repository's script, the folders that its own modules are sought in.
    std::vector<base::Path> path;
    /// Whether Python will have only the first of those, unless the program adds more.
    bool is_path_fixed = false;
};

struct UnreadFile {
    std::string path;
    std::string error;
    /// Only for one that can be read, and is sure to fail.
    std::string remedy;
};

struct ProgramImports {
    /// Those that are sure to run as it loads: not in a function, under an `if`, or in a `try` that survives them.
    std::vector<Use> uses;
    /// The first use of each top-level module that neither the environment nor the application has.
    std::vector<Use> absent;
    /// Those that it is sure to load, and whose imports are not known.
    std::vector<UnreadFile> unread;
};

/// One for each of `programs`, which run within the application in `folder`. The environment may be only planned. A
/// `known` module is a package's, even if some file deep in a repository has its name.
std::vector<ProgramImports> read_imports(const std::vector<Program>& programs, const base::Path& folder,
                                         const Environment& environment, const wheel::Cache& cache,
                                         const std::vector<std::string>& known = {});

/// Those that lie in one of `modules`.
std::vector<Use> uses_of(const std::vector<std::string>& modules, const std::vector<Use>& uses,
                         const std::optional<spec::PackageName>& distribution = {});
Names used_distributions(const Installed& installed, const std::vector<Use>& uses);

} // namespace rwheel::env
