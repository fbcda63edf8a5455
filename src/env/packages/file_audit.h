#pragma once

#include "catalogue/catalogue.h"
#include "env/packages/installed.h"
#include "env/state.h"
#include "wheel/store.h"

#include <string>
#include <vector>

namespace rwheel::env {

/// How a distribution's files differ from its RECORD. Paths are as RECORD gives them.
struct FileDamage {
    const Distribution* distribution = nullptr;
    std::vector<std::string> missing;
    std::vector<std::string> edited;
    /// Also absent, but only scripts and other files that packagers leave out.
    std::vector<std::string> trimmed;
    /// Whether an edited file has links besides the cache's, so that other environments have the edit too.
    bool edit_is_shared = false;
};

/// Hashes every file of the environment's own distributions, and returns those with damage. Bytecode is left out, and
/// so is a file that another distribution has overwritten with its own.
/// Some wheels carry a stale hash; `state` and `store` tell whether such a file is still as its wheel had it.
/// The files of those that are known to be `intact` are not read.
std::vector<FileDamage> audit_files(const Installed& installed, const State& state, const wheel::Store& store,
                                    const catalogue::Trimmings& trimmings,
                                    const std::set<spec::PackageName>& intact = {});

} // namespace rwheel::env
