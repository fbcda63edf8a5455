#pragma once

#include "base/fs/temp_directory.h"
#include "base/os/process.h"
#include "base/text/json.h"
#include "env/verify/check.h"

namespace rwheel::env {

/// The home, temporary and working folders and the variables of one process of checks: none of the user's files or
/// credentials, but the caches of compiled kernels, which the program would otherwise have to fill again.
class CheckHome {
public:
    /// Makes it in `scratch`.
    explicit CheckHome(const base::Path& scratch);

    /// For check_files.py.
    [[nodiscard]] base::Json plan() const;
    void apply_to(base::Command& command) const;
    /// Gives the user the caches that could not be linked, as those that did not exist yet.
    void hand_over_caches() const;
    /// Sets `withheld`, and writes this folder as `~`.
    void explain(CheckResult& result) const;

private:
    /// Each cache's place here, and in the user's home.
    [[nodiscard]] std::vector<std::pair<base::Path, base::Path>> caches() const;

    base::Path home_;
    base::Path cache_;
    base::Path work_;
    std::optional<base::TempDirectory> temporary_;
    std::vector<std::string> withheld_;
};

} // namespace rwheel::env
