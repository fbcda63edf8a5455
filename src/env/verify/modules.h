#pragma once

#include "env/packages/installed.h"

#include <string>
#include <vector>

namespace rwheel::env {

/// Which top-level `.py` files count. Importing one that is really a script would run it.
enum class LooseModules {
    /// Those named like the distribution, or the only module that it has.
    Likely,
    All,
};

/// The modules that show whether a distribution works, told from the paths in its RECORD: its top-level ones, or its
/// part of a namespace package. Private modules, and strays such as `tests` or `examples`, are left out.
std::vector<std::string> importable_modules(const std::vector<std::string>& paths, const spec::PackageName& name,
                                            LooseModules loose = LooseModules::Likely);
std::vector<std::string> importable_modules(const Distribution& distribution,
                                            LooseModules loose = LooseModules::Likely);

/// The modules that its console scripts start from.
std::vector<std::string> script_modules(const Distribution& distribution);

/// Whether a top-level folder or module of this name is usually shipped by mistake.
bool is_stray(std::string_view name);

} // namespace rwheel::env
