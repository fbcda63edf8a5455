#include "ops/rolled_back.h"

#include "base/format.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using env::Finding;

/// The finding that explains the others: that of the distribution in which the failure arose, if it has one.
const Finding& root_cause(const env::Verdict& verdict) {
    const Finding& fatal = *std::ranges::find(verdict.findings, env::Ruling::RollBack, &Finding::ruling);
    const auto source = std::ranges::find(verdict.findings, fatal.origin, &Finding::distribution);
    return source != verdict.findings.end() && source->ruling != env::Ruling::GpuSkipped ? *source : fatal;
}

std::string story_of(const env::Verdict& verdict) {
    const Finding& cause = root_cause(verdict);
    std::string story = cause.to_string();
    std::vector<std::string> casualties;
    std::string unrelated;
    for (const Finding& finding : verdict.findings) {
        if (finding.ruling != env::Ruling::RollBack || &finding == &cause) {
            continue;
        }
        if (finding.origin == cause.origin) {
            casualties.push_back(fmt::format("{} {}", finding.distribution, finding.version));
        } else {
            unrelated += "\n" + finding.to_string();
        }
    }
    if (!casualties.empty()) {
        story += fmt::format("\n  it would have broken {}", base::join(casualties, ", "));
    }
    return story + unrelated;
}

std::string next_step(const env::Verdict& verdict) {
    const std::string& remedy = root_cause(verdict).diagnosis.remedy;
    return fmt::format("{}; -v shows the traceback, and `--verify warn` installs it anyway",
                       remedy.empty() ? "try another version" : remedy);
}

} // namespace

RolledBack::RolledBack(env::Verdict verdict)
    : Error(base::ErrorKind::Verification,
            story_of(verdict) + "\nthe install was rolled back, and the environment is as it was", next_step(verdict)),
      verdict_(std::move(verdict)) {}

std::string RolledBack::story() const {
    return story_of(verdict_);
}

const Finding& RolledBack::cause() const {
    return root_cause(verdict_);
}

} // namespace rwheel::ops
