#pragma once

#include "base/reporter.h"
#include "base/text/json.h"
#include "env/environment.h"
#include "env/verify/check.h"

#include <chrono>
#include <string>
#include <vector>

namespace rwheel::env {

struct CheckSettings {
    /// How long a check may neither load a module nor compute. It has ten times that in all.
    std::chrono::seconds time_limit{60};
    bool write_bytecode = true;
    /// Where the checks' own files go for as long as they run.
    base::Path scratch;
    /// Where an application may have modules of its own, for the packages that import those.
    std::vector<base::Path> application_folders;
    base::Reporter* reporter = nullptr;
    std::map<std::string, std::string> variables;
    std::vector<Use> uses;
};

/// From what check.py and check_failure.py write.
CheckResult result_from(const base::Json& json);

/// Runs checks in child processes, in parallel, and returns their results in order. Those on the GPU must come last.
///
/// Each result is what a Python of its own would give. check_forks.py and check_reliance.py keep that cheap, and a
/// check that they cannot answer for is run again alone. So is one that lacks a module of the application's, with that
/// in reach. Nothing that they start outlives them, and nothing that they change in the environment does.
std::vector<CheckResult> run_checks(const std::vector<Check>& checks, const Environment& environment,
                                    const CheckSettings& settings);

} // namespace rwheel::env
