#include "env/verify/verification.h"

#include "base/text/text.h"
#include "env/verify/modules.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include <algorithm>
#include <ranges>

namespace rwheel::env {
namespace {

using Before = Circumstances::Before;

/// Applications supply the Python names that the torch set has dropped, before they import what needs them.
void excuse_dropped_name(Finding& finding, const gpu::Catalogue& catalogue) {
    const std::vector<Suspect>& suspects = finding.blame.suspects;
    if (finding.diagnosis.kind != Diagnosis::Kind::Other || suspects.empty() || suspects[0].missing.empty() ||
        !catalogue.is_exclusive(suspects[0].name) || catalogue.is_exclusive(suspects[0].needed_by)) {
        return;
    }
    finding.diagnosis.kind = Diagnosis::Kind::Lacking;
    finding.diagnosis.cause =
        fmt::format("{} needs {}, which this {} lacks", suspects[0].needed_by, suspects[0].missing, suspects[0].name);
    finding.diagnosis.remedy = fmt::format("nothing, if the application supplies that name; else use a version of {} "
                                           "that was made for this {}",
                                           suspects[0].needed_by, suspects[0].name);
}

Finding finding_for(const Check& check, const CheckResult& result, const Installed& installed,
                    const gpu::Catalogue& catalogue, Investigator& investigator) {
    const Diagnosis diagnosis = result.failed()
                                    ? diagnose(check.kind, result, catalogue)
                                    : Diagnosis{.kind = Diagnosis::Kind::NoGpu, .error = result.errors.at(0)};
    Finding finding{.kind = check.kind,
                    .distribution = check.distribution,
                    .version = installed.find(check.distribution)->version().to_string(),
                    .diagnosis = diagnosis,
                    .traceback = result.traceback,
                    .blame = result.failed() ? investigator.blame(check.distribution, result, diagnosis)
                                             : Blame{check.distribution},
                    .in_script = result.in_script,
                    .ruling = rule_on(diagnosis.kind, {.kind = check.kind, .lenient = true})};
    excuse_dropped_name(finding, catalogue);
    return finding;
}

Names failed_imports(const Verdict& verdict) {
    Names names;
    for (const Finding& finding : verdict.findings) {
        if (finding.kind == Check::Kind::Import) {
            names.insert(finding.distribution);
        }
    }
    return names;
}

template <typename Container>
Container joined(Container first, const Container& second) {
    std::ranges::copy(second, std::inserter(first, first.end()));
    return first;
}

Names without(Names names, const Names& others) {
    std::erase_if(names, [&](const spec::PackageName& name) { return others.contains(name); });
    return names;
}

/// One check for all that are not `affected` anyway, if there are any.
std::vector<Check> stand_in(const std::map<spec::PackageName, std::set<std::string>>& seekers, const Names& affected) {
    Check check{.distribution = torch_name()};
    for (const auto& [name, modules] : seekers) {
        if (!affected.contains(name)) {
            check.stands_for.insert(name);
            base::add_each_once(check.modules, modules);
        }
    }
    check.loads_torch = true;
    return check.stands_for.empty() ? std::vector<Check>() : std::vector{check};
}

} // namespace

std::set<std::string> modules_of(const Names& names, const Installed& installed) {
    std::set<std::string> modules;
    for (const spec::PackageName& name : names) {
        if (const Distribution* distribution = installed.find(name)) {
            std::ranges::move(importable_modules(*distribution, LooseModules::All),
                              std::inserter(modules, modules.end()));
        }
    }
    return modules;
}

Names Verifier::run(const std::vector<Check>& checks, const Installed& installed, Verdict& verdict) const {
    const std::vector<CheckResult> results = run_checks(checks, environment_, settings_);
    Investigator investigator(installed);
    Names in_doubt;
    for (std::size_t i = 0; i < checks.size(); ++i) {
        if (!checks[i].stands_for.empty()) {
            for (const spec::PackageName& name : checks[i].stands_for) {
                verdict.records.value().extend(name, results[i]);
            }
            in_doubt = results[i].status == CheckResult::Status::Passed ? Names() : checks[i].stands_for;
            continue;
        }
        const Check::Kind kind = checks[i].kind;
        const spec::PackageName& name = checks[i].distribution;
        const std::string failure = results[i].failed() ? base::redacted(results[i].errors.at(0)) : "";
        const bool is_repeat = verdict.records && verdict.records->failure_of(name) == failure;
        if (kind == Check::Kind::Import && verdict.records) {
            verdict.records->record(*installed.find(name), checks[i], results[i], failure);
        }
        if (kind == Check::Kind::Import && results[i].status == CheckResult::Status::Skipped) {
            continue;
        }
        const bool passed = results[i].status == CheckResult::Status::Passed;
        if (kind == Check::Kind::Import) {
            verdict.imported.push_back(name);
        }
        verdict.gpu_passed = verdict.gpu_passed || (passed && kind == Check::Kind::Kernels);
        // A GPU check that fails because an earlier one did, or because torch does not import, adds nothing.
        const bool follows_from_another = kind == Check::Kind::Kernels
                                              ? failed_imports(verdict).contains(torch_name())
                                              : kind != Check::Kind::Import && !verdict.gpu_passed;
        if (!passed && !follows_from_another) {
            verdict.findings.push_back(finding_for(checks[i], results[i], installed, catalogue_, investigator));
            verdict.findings.back().is_repeat = is_repeat && kind == Check::Kind::Import;
        }
    }
    return in_doubt;
}

void Verifier::compare_with(const Installed& before, const Transaction& transaction, Verdict& verdict) const {
    Names suspects = failed_imports(verdict);
    std::erase_if(suspects, [&](const spec::PackageName& name) { return before.find(name) == nullptr; });
    if (suspects.empty()) {
        return;
    }
    transaction.revert();
    const auto checks = CheckPlanner(before, environment_.interpreter.target, catalogue_).import_checks(suspects);
    // Bytecode written now would be taken for the new sources' once they are back.
    CheckSettings settings = settings_;
    settings.write_bytecode = false;
    const auto results = run_checks(checks, environment_, settings);
    transaction.apply();

    for (Finding& finding : verdict.findings) {
        const auto earlier = std::ranges::find(checks, finding.distribution, &Check::distribution);
        if (finding.kind == Check::Kind::Import && earlier != checks.end()) {
            const CheckResult& result = results[static_cast<std::size_t>(earlier - checks.begin())];
            finding.before =
                result.failed() && (finding.in_script || !result.in_script) ? Before::WasBroken : Before::Worked;
        }
    }
}

Verdict Verifier::verify(const ChangeFacts& facts, const Installed& before, const Transaction& transaction) const {
    const Installed after = Installed::scan(environment_);
    const CheckPlanner planner(after, environment_.interpreter.target, catalogue_);
    Verdict verdict{.records = ImportRecords::load(environment_)};
    const auto touched = verdict.records.value().catch_up(after, facts.changed, facts.former_modules);
    Names affected = joined(joined(touched.checks, facts.to_mend), planner.with_dependents(touched.untraceable));
    // Metadata and sources tell who may be affected where there is no whole trace, or where only seekers are to run:
    // other modules may use what those have found.
    Names traced = verdict.records.value().traced();
    std::erase_if(traced, [&](const spec::PackageName& name) { return touched.seekers.contains(name); });
    const auto modules = joined(modules_of(facts.changed, after), facts.former_modules);
    affected.merge(without(planner.with_dependents(facts.changed), traced));
    affected.merge(planner.importers(modules, joined(affected, traced), ImportDepth::OnLoad));
    const auto imports = joined(planner.import_checks(affected), stand_in(touched.seekers, affected));
    Names further = run(joined(imports, planner.gpu_checks(facts.gpu)), after, verdict);

    // What imports a broken package at all, even inside a function, is worth a look too.
    const Names failed = failed_imports(verdict);
    const Names settled = joined(affected, traced);
    const Names importers = planner.importers(modules_of(failed, after), settled, ImportDepth::Anywhere);
    further.merge(without(planner.with_dependents(joined(importers, failed)), settled));
    run(planner.import_checks(further), after, verdict);

    compare_with(before, transaction, verdict);
    for (Finding& finding : verdict.findings) {
        const bool in_torch_set =
            catalogue_.is_built_with_torch(finding.distribution) || finding.distribution == torch_name();
        finding.ruling =
            rule_on(finding.diagnosis.kind, {.kind = finding.kind,
                                             .before = finding.before,
                                             .lenient = facts.lenient,
                                             .requested = facts.requested.contains(finding.distribution),
                                             .left_behind_by_backend = facts.backend_changed && !in_torch_set,
                                             .in_script = finding.in_script});
    }
    return verdict;
}

std::optional<Finding> Verifier::try_import(const spec::PackageName& name) const {
    const Installed installed = Installed::scan(environment_);
    Verdict verdict;
    run(CheckPlanner(installed, environment_.interpreter.target, catalogue_).import_checks({name}), installed, verdict);
    return verdict.findings.empty() ? std::nullopt : std::optional(verdict.findings.front());
}

bool Verifier::lacks(const Suspect& suspect) const {
    const Check check{.distribution = suspect.name, .modules = {suspect.module}, .name = suspect.missing};
    return !suspect.module.empty() &&
           run_checks({check}, environment_, settings_).front().status == CheckResult::Status::Raised;
}

Verdict Verifier::examine(const Installed& installed, const GpuTarget& gpu) const {
    const CheckPlanner planner(installed, environment_.interpreter.target, catalogue_);
    Names all;
    for (const Distribution& distribution : installed.distributions) {
        all.insert(distribution.name());
    }
    Verdict verdict;
    run(joined(planner.import_checks(all), planner.gpu_checks(gpu)), installed, verdict);
    return verdict;
}

} // namespace rwheel::env
