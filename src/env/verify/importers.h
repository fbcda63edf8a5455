#pragma once

#include "env/packages/installed.h"

#include <set>
#include <string>
#include <vector>

namespace rwheel::env {

enum class ImportDepth {
    /// Statements that run as their file is imported, and any in a package's first file.
    OnLoad,
    /// Those inside functions too.
    Anywhere,
};

/// Whether Python `source` imports one of `modules` or something in it, or names one in a call such as `find_spec`.
bool imports_any(std::string_view source, const std::set<std::string>& modules, ImportDepth depth);

/// Those of `candidates` whose source files import one of `modules`. Metadata does not tell of optional imports.
std::vector<const Distribution*> importers_of(const std::set<std::string>& modules,
                                              const std::vector<const Distribution*>& candidates, ImportDepth depth);

/// Whether what its source files run as they load has one of `words` in it, in any case. They are in lower case.
bool mentions_any(const Distribution& distribution, const std::set<std::string>& words);

} // namespace rwheel::env
