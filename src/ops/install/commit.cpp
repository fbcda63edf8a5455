#include "ops/install/commit.h"

#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "env/packages/bytecode.h"
#include "ops/stopwatch.h"

#include "base/text/format.h"
#include "ops/shim/pip_shim.h"
#include <algorithm>

namespace rwheel::ops {
namespace {

using env::Finding;
using env::Ruling;

/// Must come before the change is applied, while the old records can be read.
void complete_facts(PreparedChange& change, const LockedEnvironment& place, VerifyMode mode) {
    change.facts.changed = history_entry(place, change).names();
    change.facts.former_modules = env::modules_of(change.facts.changed, place.installed);
    if (mode == VerifyMode::Imports) {
        change.facts.gpu = {};
    }
}

env::Verdict verify(const LockedEnvironment& place, const PreparedChange& change, const env::Transaction& transaction) {
    const Context& context = place.context;
    context.reporter().activity("Checking imports");
    const env::Verifier verifier(place.environment, context.catalogue(),
                                 {place.options.verify_timeout, env::bytecode_is_wanted(), transaction.work_folder()});
    env::Verdict verdict = verifier.verify(change.facts, place.installed, transaction);
    for (const Finding& finding : verdict.findings) {
        if (!finding.traceback.empty()) {
            context.reporter().detail(fmt::format("checking {}:\n{}", finding.distribution, finding.traceback));
        }
    }
    return verdict;
}

void report(const env::Verdict& verdict, const Stopwatch& stopwatch, base::Reporter& reporter) {
    for (const Finding& finding : verdict.findings) {
        const std::string remedy = finding.ruling == Ruling::OfferDoctor
                                       ? "it was built for the previous torch; `rwheel doctor --fix` replaces it"
                                       : finding.diagnosis.remedy;
        reporter.warning(finding.to_string() + (remedy.empty() ? "" : "\n  remedy: " + remedy));
    }
    if (!verdict.imported.empty() || verdict.gpu_passed) {
        const auto failed = std::ranges::count(verdict.findings, env::Check::Kind::Import, &Finding::kind);
        reporter.step(fmt::format("Verified {}{} in {}",
                                  base::counted(verdict.imported.size() - static_cast<std::size_t>(failed), "import"),
                                  verdict.gpu_passed ? " and the GPU" : "", stopwatch));
    }
}

void remember(const env::Verdict& verdict, env::State& state) {
    for (const spec::PackageName& name : verdict.imported) {
        if (const auto known = state.packages.find(name); known != state.packages.end()) {
            known->second.verification =
                name == env::torch_name() && verdict.gpu_passed ? "imports, and computes on the GPU" : "imports";
            known->second.verified_at = base::unix_time();
            for (const Finding& finding : verdict.findings) {
                if (finding.distribution == name) {
                    known->second.verification = finding.kind == env::Check::Kind::Import
                                                     ? finding.to_string()
                                                     : known->second.verification + "; " + finding.to_string();
                }
            }
        }
    }
}

std::string summary_of(const Changes& changes) {
    return changes.install.empty() ? "Uninstalled " + base::counted(changes.remove.size(), "package")
                                   : "Installed " + base::counted(changes.install.size(), "package");
}

/// Returns the verdict if it was against the change, which has then been reverted.
std::optional<env::Verdict> try_commit(const LockedEnvironment& place, env::Transaction& transaction,
                                       PreparedChange& change, VerifyMode mode) {
    base::Reporter& reporter = place.context.reporter();
    const Stopwatch switching;
    const bool verifying = mode != VerifyMode::Off;
    if (verifying) {
        complete_facts(change, place, mode);
    }
    reporter.activity("Installing");
    transaction.stage(place.installed, std::move(change.files), place.options.link_mode);
    transaction.apply();
    const std::string done = fmt::format("{} in {}", summary_of(change.summary), switching);

    if (verifying) {
        const Stopwatch checking;
        env::Verdict verdict = verify(place, change, transaction);
        if (verdict.must_roll_back() && mode != VerifyMode::Warn) {
            transaction.roll_back();
            return verdict;
        }
        report(verdict, checking, reporter);
        remember(verdict, change.state);
        for (const wheel::StoredWheel& wheel : change.wheels) {
            env::keep_bytecode(wheel, place.environment);
        }
    }
    if (place.options.compile_bytecode) {
        reporter.activity("Compiling bytecode");
        env::compile_bytecode(change.wheels, place.environment);
    }
    base::throw_if_interrupted();
    transaction.commit(std::move(change.state), history_entry(place, change));
    if (!change.summary.remove.empty()) {
        base::try_on_disk([&] { restore_pip_scripts(place.environment); });
    }
    reporter.step(done);
    return std::nullopt;
}

} // namespace

env::HistoryEntry history_entry(const LockedEnvironment& place, const PreparedChange& change) {
    env::HistoryEntry entry{
        .command = place.context.options().command_line, .removed = change.summary.remove, .undoes = change.undoes};
    std::ranges::transform(change.summary.install, std::back_inserter(entry.installed), &Addition::release);
    return entry;
}

void commit(LockedEnvironment& place, env::Transaction& transaction, PreparedChange change, VerifyMode mode) {
    if (auto verdict = try_commit(place, transaction, change, mode)) {
        const RolledBack failure(std::move(*verdict));
        env::HistoryEntry entry = history_entry(place, change);
        entry.outcome = env::HistoryEntry::Outcome::RolledBack;
        entry.reason = failure.story();
        place.state.record(std::move(entry));
        place.state.save(place.environment);
        throw RolledBack(failure);
    }
}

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
