#pragma once

#include "env/packages/import_forecast.h"
#include "env/packages/installed.h"

#include <set>
#include <string>
#include <vector>

namespace rwheel::env {

/// Whether Python `source` imports one of `modules` or something in it, or names one in a call such as `find_spec`.
bool imports_any(std::string_view source, const std::set<std::string>& modules, ImportDepth depth);

/// Those of `candidates` whose source files import one of `modules`. Metadata does not tell of optional imports.
/// In a package's first file, every statement counts.
std::vector<const Distribution*> importers_of(const std::set<std::string>& modules,
                                              const std::vector<const Distribution*>& candidates, ImportDepth depth);

/// What a source would say to learn what torch has found. All is in lower case.
struct Hints {
    std::set<std::string> texts;
    /// These count only within a name that may be torch's, as in `torch.HAS_QUANT`.
    std::set<std::string> arrivals;
};

/// Whether what those of its `modules` run as they load has one of the hints in it, in any case.
bool mentions_any(const Distribution& distribution, const std::set<std::string>& modules, const Hints& hints);

} // namespace rwheel::env
