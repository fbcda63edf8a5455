#include "ops/doctor/doctor.h"

#include "backend/examine.h"
#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/mask/mask_hook.h"
#include "env/packages/file_audit.h"
#include "env/packages/installed.h"
#include "env/venv/venv_config.h"
#include "env/verify/uses.h"
#include "env/verify/verification.h"
#include "ops/change/commit.h"
#include "ops/change/start_check.h"
#include "ops/doctor/gpu_findings.h"
#include "ops/project/sync.h"
#include "ops/pythons/switch.h"
#include "ops/records/choice_record.h"
#include "ops/records/extras.h"
#include "ops/records/foreign_changes.h"
#include "ops/records/known_code.h"
#include "ops/records/requests.h"
#include "ops/repair/search.h"

#include <algorithm>
#include <span>

namespace rwheel::ops {
namespace {

using Severity = DoctorFinding::Severity;

std::string some_files(const std::vector<std::string>& paths) {
    return fmt::format("{}{} `{}`", base::counted(paths.size(), "file"), paths.size() > 1 ? ", such as" : ",",
                       paths.front());
}

bool is_hidden_by_user(const gpu::Mask& mask, const gpu::Machine& machine) {
    return std::ranges::any_of(machine.devices, [&](const gpu::Device& it) {
        return base::has(mask.rivals, it.hidden_by) && base::has(mask.targets, it.effective_target());
    });
}

std::string advice_on_orphan(const spec::PackageName& name) {
    return fmt::format("nothing needs {0}, and `rwheel uninstall {0}` removes it", name);
}

class Doctor {
public:
    Doctor(const Context& context, const env::Environment& environment, const Request& settings)
        : context_(context), environment_(environment), settings_(settings),
          installed_(env::Installed::scan(environment)), state_(env::State::load(environment)),
          result_{
              .environment = environment.root(), .packages = installed_.distributions.size(), .cure = settings.goal} {}

    /// Returns the GPU that the installed torch should be able to use.
    env::GpuTarget check_torch_set() {
        const spec::Target target = settings_.options.target_from(environment_.interpreter.target);
        const gpu::Machine& machine =
            installed_.find(env::torch_name()) ? context_.machine() : context_.machine_at_a_glance();
        Request request = settings_;
        // A variable in this one shell is no reason to fit torch to the GPU that the environment hides.
        if (request.goal.gpu.empty() && state_.mask && is_hidden_by_user(*state_.mask, machine)) {
            request.goal.gpu = base::join(state_.mask->targets, ",");
        }
        backend::TorchSetReport report =
            examine_torch_set(context_.catalogue(), request, {target, installed_, state_}, machine);
        bridge_ = report.bridge;
        unpinned_ = report.unpinned;
        stranded_ = report.stranded;
        for (const backend::TorchProblem& problem : report.problems) {
            note(problem.kind, problem.advice_only ? Severity::Advice : Severity::Fixable, problem.text,
                 problem.remedy);
        }
        if (report.mend) {
            result_.cure = std::move(*report.mend);
        }
        return {report.build, machine.has_any(report.build.targets),
                cards_for(context_, report.build, request.goal.gpu)};
    }

    void check_python() {
        if (const auto site = stranded_site(environment_)) {
            note("replaced-python", Severity::Manual,
                 fmt::format("Python {} does not see the packages in {}", environment_.interpreter.target.python(),
                             base::to_text(*site)),
                 env::switch_advice(environment_.root()));
        }
    }

    void check_other_tools() {
        constexpr std::size_t most_shown = 5;
        std::vector<ForeignChange> changes = foreign_changes(installed_, state_);
        std::ranges::stable_partition(changes, [](const ForeignChange& it) { return it.name == env::torch_name(); });
        if (!changes.empty()) {
            const std::size_t shown = std::min(changes.size(), most_shown);
            note("other-tool", Severity::Advice,
                 fmt::format("changed without rwheel's checks: {}{}", base::join(std::span(changes).first(shown), "; "),
                             shown < changes.size() ? fmt::format("; and {} more", changes.size() - shown) : ""),
                 "`rwheel shim install` makes pip and uv go through rwheel");
        }
    }

    void check_debris() {
        // Newest first, so that of several copies it is the one that comes back.
        std::vector<env::Debris> all = installed_.debris;
        std::ranges::stable_sort(all, std::greater{}, &env::Debris::version);
        for (const env::Debris& debris : all) {
            using Kind = env::Debris::Kind;
            const std::string_view what =
                debris.kind == Kind::Stash        ? "was left behind by an installer that was cut short"
                : debris.kind == Kind::Incomplete ? "is the record of an install that did not finish"
                                                  : "is one of several records of one package";
            note("debris", Severity::Fixable, fmt::format("`{}` {}", base::to_text(debris.path.filename()), what), "");
            if (debris.name && debris.version && installed_.find(*debris.name) == nullptr) {
                reinstall({.name = debris.name, .specifier = spec::SpecifierSet::pin(*debris.version)});
            }
        }
    }

    void run_checks(const env::GpuTarget& gpu, const ChangeOptions& options, bool trusts_records) {
        if (options.verify == VerifyMode::Off) {
            verdict_.findings = env::examine_gpu_code(context_.catalogue(), installed_, env::names_in(installed_), {},
                                                      gpu, [&]() -> const gpu::Machine& { return context_.machine(); });
            return;
        }
        context_.reporter().activity("Checking imports");
        const env::Verifier verifier =
            verifier_for(context_, environment_, state_, options, settings_.goal.uses, base::system_temp_directory());
        verdict_ =
            verifier.examine(installed_, gpu, env::mask_in_force(environment_, state_).has_value(),
                             options.verify != VerifyMode::Imports,
                             trusts_records ? std::optional(env::ImportRecords::load(environment_)) : std::nullopt);
    }

    void keep_records(const ChangeOptions& options) const {
        if (options.dry_run || !base::exists(env::State::file_of(environment_))) {
            return;
        }
        if (verdict_.records) {
            verdict_.records->save(environment_);
        } else if (!result_.findings.empty() || !verdict_.findings.empty()) {
            env::ImportRecords records = env::ImportRecords::load(environment_);
            records.stop_vouching();
            records.save(environment_);
        }
    }

    /// Only of those that fail, since some wheels that work have careless tags.
    void check_tags() {
        for (const env::Distribution& it : installed_.distributions) {
            if (fails_itself(it.name()) && !it.direct_url && it.is_for_another(environment_.interpreter.target)) {
                note("wrong-wheel", Severity::Fixable,
                     fmt::format("{} {} is built for another Python or system", it.name(), it.version()), "");
                reinstall({.name = it.name(), .specifier = spec::SpecifierSet::pin(it.version())});
            }
        }
    }

    void check_files(const Exemptions& exemptions) {
        context_.reporter().activity("Checking files");
        for (const env::FileDamage& damage : damaged_files()) {
            const env::Distribution& it = *damage.distribution;
            if (it.name() == env::torch_name() && !bridge_.empty() && damage.missing.empty()) {
                note("edited-files", Severity::Advice,
                     fmt::format("torch {} has edits in {}, as {} makes them", it.version(), some_files(damage.edited),
                                 bridge_),
                     "");
                continue;
            }
            const bool keeps = !damage.edited.empty() && keeps_edits(it.name(), exemptions);
            const bool may_lack_code = !damage.missing.empty() && !damage.edited.empty() && fails_itself(it.name()) &&
                                       exemptions.kept_edits == Exemptions::KeptEdits::UnlessAtFault;
            for (const std::string& path : may_lack_code ? damage.edited : std::vector<std::string>()) {
                (keeps ? result_.cure.kept_edits : result_.edits_beside_gaps)[it.name()].push_back(
                    environment_.relative(base::absolute_path(it.site() / base::to_path(path))));
            }
            if (keeps && !may_lack_code) {
                if (!damage.missing.empty()) {
                    note("missing-files", Severity::Advice,
                         fmt::format("{} {} lacks {}; it is left so, as you have edited it", it.name(), it.version(),
                                     some_files(damage.missing)),
                         "`rwheel doctor --fix` puts all its original files back");
                }
                continue;
            }
            if (!damage.missing.empty()) {
                note("missing-files", Severity::Fixable,
                     fmt::format("{} {} lacks {}", it.name(), it.version(), some_files(damage.missing)), "");
            }
            if (!damage.edited.empty() && !keeps) {
                note("edited-files", Severity::Fixable,
                     fmt::format("{} {} has edits in {}{}", it.name(), it.version(), some_files(damage.edited),
                                 damage.edit_is_shared ? "; another environment shares them through hard links" : ""),
                     result_.suspect_edits.contains(it.name())
                         ? ""
                         : "if the edits are not yours, `rwheel doctor --fix` puts the original files back");
            }
            reinstall(it.direct_url && !it.has_lost_archive()
                          ? spec::UserRequirement{.name = it.name(), .source = it.direct_url}
                          : spec::UserRequirement{.name = it.name(),
                                                  .specifier = spec::SpecifierSet::pin(it.version()),
                                                  .hashes = choice_of(it, state_).hashes});
        }
    }

    void check_requirements() {
        for (const env::UnmetRequirement& unmet :
             env::unmet_requirements(installed_, environment_.interpreter.target)) {
            const bool is_of_torch = context_.catalogue().is_exclusive(unmet.requirement.name);
            if (unmet.found && is_of_torch && base::has(unpinned_, unmet.dependent->to_string())) {
                note("unmet-requirement", Severity::Advice, unmet.to_string() + ", as `--retarget` allowed", "");
                continue;
            }
            if (unmet.found && unmet.dependent->direct_url &&
                ((is_of_torch && LastSync::from_json(state_.project).adapts) ||
                 base::has(choice_of(*unmet.found, state_).given_up,
                           resolver::Adaptation::text_of(unmet.requirement.name, unmet.requirement.specifier)))) {
                note("unmet-requirement", Severity::Advice, unmet.to_string() + ", as setup had to move it", "");
                continue;
            }
            if (!unmet.found &&
                catalogue::matches_any(context_.catalogue().trimmings.packages, unmet.requirement.name.to_string())) {
                note("trimmed", Severity::Advice, unmet.to_string() + "; it works without", "");
                continue;
            }
            if (unmet.found != nullptr && !is_needed(unmet.dependent->name())) {
                note("unmet-requirement", Severity::Advice, unmet.to_string(),
                     advice_on_orphan(unmet.dependent->name()));
                orphans_.insert(unmet.dependent->name());
                continue;
            }
            note("unmet-requirement", Severity::Fixable, unmet.to_string(), "");
            // Asking for the dependent lets the solver choose between supplying its need and replacing it.
            want({.name = unmet.dependent->name()});
        }
        for (const auto& [name, extras] : active_extras(installed_, state_, environment_.interpreter.target)) {
            if (const env::Distribution* it = installed_.find(name); it && !context_.catalogue().is_exclusive(name)) {
                check_extras(*it, extras);
            }
        }
    }

    void check_requests() {
        for (const Demand& asked : limits_among(state_.requested)) {
            if (const env::Distribution* it = installed_.find(*asked.name);
                it && !asked.specifier.contains(it->version())) {
                note("unmet-request", Severity::Advice,
                     fmt::format("`{}`, from {}, is not met: {} is {}", asked, asked.reason, it->name(), it->version()),
                     fmt::format("`rwheel why \"{}\"` tells what is in its way", asked));
            }
        }
    }

    void check_imports(const ChangeOptions& options, const std::vector<std::string>& searched_in_vain) {
        for (const env::Finding& finding : verdict_.findings) {
            if (finding.kind != env::Check::Kind::Import || is_stranded(*installed_.find(finding.distribution))) {
                continue;
            }
            if (orphans_.contains(finding.distribution)) {
                note("import", Severity::Advice, finding.to_string(), advice_on_orphan(finding.distribution));
                continue;
            }
            // The package imports, and most scripts are never run.
            if (finding.in_script && !finding.use) {
                note("import", Severity::Advice, finding.to_string(), "");
                continue;
            }
            const auto is_replaced = [&](const env::Suspect& it) { return is_cured(it.name); };
            const bool may_search = options.repair && !base::has(searched_in_vain, finding.to_string());
            const env::Distribution* origin = installed_.find(finding.blame.origin);
            if ((origin != nullptr && is_stranded(*origin)) || is_cured(finding.blame.origin) ||
                is_cured(finding.distribution) || std::ranges::any_of(finding.blame.suspects, is_replaced)) {
                note("import", Severity::Fixable, finding.to_string(), finding.diagnosis.remedy);
                result_.cure.broken_by_others.insert(finding.distribution);
            } else if (const std::string search = may_search ? search_for(finding) : ""; !search.empty()) {
                note("import", Severity::Searchable, finding.to_string(), search);
                result_.cure.broken.insert(finding.distribution);
                want({.name = finding.distribution});
            } else {
                note("import", Severity::Manual, finding.to_string(),
                     state_.holds.contains(finding.distribution)
                         ? fmt::format("after `rwheel unhold {}`, other versions are tried", finding.distribution)
                     : finding.use ? fmt::format("update {}, which was written for another {}", finding.use->user,
                                                 finding.distribution)
                                   : finding.diagnosis.remedy);
            }
            if (!finding.use && result_.edited.contains(finding.distribution) &&
                result_.findings.back().remedy.empty()) {
                result_.findings.back().remedy =
                    fmt::format("your edits to {} were kept; `rwheel doctor` lists them", finding.distribution);
            }
            result_.findings.back().subject = finding.use ? finding.use->user : finding.distribution.to_string();
        }
    }

    void check_gpu_users(const ChangeOptions& options, const std::vector<std::string>& searched_in_vain) {
        const bool replaces_torch = std::ranges::any_of(result_.findings, [](const DoctorFinding& it) {
            return it.kind == "wrong-backend" || it.kind == "missing-device-wheel";
        });
        for (const env::Finding& finding : verdict_.findings) {
            const spec::PackageName& name = finding.distribution;
            const bool is_replaced =
                stranded_.contains(name) || (context_.catalogue().is_exclusive(name) && replaces_torch);
            if (!finding.is_of_gpu_use() || is_replaced) {
                continue;
            }
            const env::Distribution& it = *installed_.find(name);
            if (finding.kind != env::Check::Kind::Code) {
                note(finding.kind == env::Check::Kind::Call ? "gpu-call" : "gpu-libraries", Severity::Manual,
                     finding.to_string(), finding.diagnosis.remedy);
            } else if (finding.is_for_other_vendor) {
                const bool is_problem =
                    it.is_requested() && !context_.catalogue().gpu_use_of(name, it.version()).runs_on_cpu;
                note("no-kernels", is_problem ? Severity::Manual : Severity::Advice, finding.to_string(),
                     is_problem
                         ? fmt::format("install its build for this card, or remove it with `rwheel uninstall {}`", name)
                         : "");
            } else if (options.repair && options.verify != VerifyMode::Off &&
                       has_other_versions(it, context_.catalogue()) && !state_.holds.contains(name) &&
                       !result_.edited.contains(name) && !base::has(searched_in_vain, finding.to_string())) {
                note("no-kernels", Severity::Searchable, finding.to_string(),
                     "`rwheel doctor --fix` looks for a release or a build that has them");
                result_.cure.broken.insert(name);
                want({.name = name});
            } else {
                note("no-kernels", Severity::Manual, finding.to_string(),
                     state_.holds.contains(name)
                         ? fmt::format("after `rwheel unhold {}`, other releases are tried", name)
                     : base::has(searched_in_vain, finding.to_string())
                         ? fmt::format("install a build of {} that is made for this card, or look for a new release "
                                       "with `rwheel setup --refresh`",
                                       name)
                         : fmt::format("install a build of {} that is made for this card", name));
            }
            result_.findings.back().subject = name.to_string();
        }
    }

    void check_extensions() {
        for (const env::Distribution& it : installed_.distributions) {
            const env::Finding* failure = verdict_.failure_of(it.name());
            const auto known = stranded_.find(it.name());
            if (!is_stranded(it)) {
                continue;
            }
            const bool loads = failure == nullptr && base::has(verdict_.imported, it.name());
            const std::string text = fmt::format("{} {} is built for {}, and this is {}{}", it.name(), it.version(),
                                                 known != stranded_.end() ? known->second.to_string() : "another torch",
                                                 *installed_.find(env::torch_name()),
                                                 failure != nullptr ? ": " + failure->diagnosis.error
                                                 : loads            ? "; it imports, but may fail when it is used"
                                                                    : "");
            const bool is_file = it.direct_url && it.direct_url->is_wheel();
            const bool can_mend =
                !state_.holds.contains(it.name()) && (!is_file || context_.catalogue().extension(it.name()) != nullptr);
            note("stranded-extension", can_mend ? Severity::Fixable : Severity::Manual, text,
                 fmt::format("{}, or `rwheel uninstall {}` removes it",
                             can_mend ? "`rwheel doctor --fix` looks for a build that fits"
                                      : "install its build for this torch",
                             it.name()));
            if (can_mend) {
                reinstall({.name = it.name(), .source = is_file ? std::nullopt : it.direct_url});
            }
        }
    }

    void check_gpu(const env::GpuTarget& gpu, const ChangeOptions& options) {
        examine_gpu(context_,
                    {environment_, installed_, state_, gpu, verdict_, options.gpu_mask.value_or(!state_.mask_is_off)},
                    result_);
        const bool works = verdict_.gpu_passed && !verdict_.found_mask && !result_.cure.changes_mask;
        if (const auto fault = works ? check_start(context_, environment_, state_, gpu, options) : std::nullopt) {
            note("gpu-mask", fault->lacks_hook ? Severity::Fixable : Severity::Manual, fault->text,
                 fault->lacks_hook ? "`rwheel doctor --fix` has this environment cope with that" : fault->remedy);
            result_.cure.changes_mask = fault->lacks_hook;
            result_.cure.mask = state_.mask;
        }
    }

    /// Curing another package is no reason to download another torch.
    Examination finish() {
        const env::Distribution* torch = installed_.find(env::torch_name());
        Goal& cure = result_.cure;
        if (torch != nullptr && !is_wanted(torch->name())) {
            cure.constraints.push_back({{.name = torch->name(), .specifier = spec::SpecifierSet::pin(torch->version())},
                                        Asker::Doctor,
                                        "it is installed",
                                        {Rank::Torch, false, true}});
        }
        for (Demand& it : cure.requirements) {
            // An unmet requirement is no reason to leave another package's unmet instead.
            const bool is_broken = context_.catalogue().is_exclusive(*it.name) || it.reinstalls ||
                                   cure.broken.contains(*it.name) || cure.broken_by_others.contains(*it.name);
            it.strength = {is_broken ? Rank::Cure : Rank::Upkeep, !it.specifier.empty() && it.hashes.empty(), true};
        }
        cure.mends = true;
        return std::move(result_);
    }

private:
    void note(std::string kind, Severity severity, std::string text, std::string remedy) {
        result_.findings.push_back({std::move(kind), severity, std::move(text), std::move(remedy)});
    }

    /// Only of what rwheel has installed is it known that nobody has asked.
    bool is_needed(const spec::PackageName& name) {
        if (!needed_) {
            needed_ = env::used_distributions(installed_, settings_.goal.uses);
            for (const env::Distribution& it : installed_.distributions) {
                if (it.is_requested() || it.installer() != env::installer_name ||
                    state_.requested.contains(it.name()) || state_.holds.contains(it.name())) {
                    needed_->insert(it.name());
                }
            }
            Extras extras = active_extras(installed_, state_, environment_.interpreter.target);
            for (std::vector open(needed_->begin(), needed_->end()); !open.empty();) {
                const env::Distribution& next = *installed_.find(open.back());
                open.pop_back();
                for (const spec::Requirement& need : next.metadata.requirements) {
                    if (need.marker.applies(environment_.interpreter.target.markers(), extras[next.name()]) &&
                        installed_.find(need.name) != nullptr && needed_->insert(need.name).second) {
                        open.push_back(need.name);
                    }
                }
            }
        }
        return needed_->contains(name);
    }

    /// Only their limits count. What an extra brought may have been removed on purpose.
    void check_extras(const env::Distribution& dependent, const std::vector<spec::PackageName>& extras) {
        const auto& markers = environment_.interpreter.target.markers();
        for (const spec::Requirement& need : dependent.metadata.requirements) {
            const env::Distribution* found = installed_.find(need.name);
            if (found != nullptr && !need.specifier.contains(found->version()) && !need.marker.evaluate(markers) &&
                need.marker.applies(markers, extras)) {
                note("unmet-requirement", Severity::Fixable,
                     fmt::format("{}; it is installed with the extra {}",
                                 env::UnmetRequirement{&dependent, need, found}.to_string(),
                                 base::join(extras, " and ")),
                     "");
                want({.name = dependent.name(), .extras = extras});
            }
        }
    }

    /// Only notes what a packager may have left out, unless that may be why its package fails.
    std::vector<env::FileDamage> damaged_files() {
        std::vector<env::FileDamage> all =
            env::audit_files(installed_, state_, context_.client().store(), context_.catalogue().trimmings,
                             verdict_.records ? verdict_.records->intact() : env::Names());
        if (verdict_.records) {
            env::Names whole = env::names_in(installed_);
            for (const env::FileDamage& it : all) {
                if (!it.edited.empty()) {
                    whole.erase(it.distribution->name());
                }
            }
            verdict_.records->note_intact(whole);
        }
        std::vector<std::string> packages;
        std::vector<std::string> files;
        for (env::FileDamage& it : all) {
            const spec::PackageName& name = it.distribution->name();
            const env::Finding* failure = verdict_.failure_of(name);
            if (fails_itself(name) && failure->blame.suspects.empty() &&
                failure->diagnosis.kind == env::Diagnosis::Kind::Other) {
                std::ranges::move(it.trimmed, std::back_inserter(it.missing));
            } else if (!it.trimmed.empty() && it.missing.empty()) {
                packages.push_back(name.to_string());
                std::ranges::move(it.trimmed, std::back_inserter(files));
            }
        }
        if (!files.empty()) {
            note("trimmed", Severity::Advice,
                 fmt::format("scripts or files for development are absent from {}: {}", base::some_of(packages, 4),
                             some_files(files)),
                 "");
        }
        std::erase_if(all, [](const env::FileDamage& it) { return it.missing.empty() && it.edited.empty(); });
        return all;
    }

    /// Also records the answer.
    bool keeps_edits(const spec::PackageName& name, const Exemptions& exemptions) {
        if (exemptions.kept_edits == Exemptions::KeptEdits::None) {
            return false;
        }
        const env::Finding* failure = verdict_.failure_of(name);
        if (exemptions.kept_edits == Exemptions::KeptEdits::All || !fails_itself(name) ||
            base::has(exemptions.not_from_edits, failure->to_string())) {
            result_.edited.insert(name);
            return true;
        }
        result_.suspect_edits.emplace(name, failure->to_string());
        return false;
    }

    [[nodiscard]] bool fails_itself(const spec::PackageName& name) const {
        const env::Finding* failure = verdict_.failure_of(name);
        return failure != nullptr && !failure->use && !failure->in_script;
    }

    /// A wheel for one kind of Linux only was built on this machine, and can be built again.
    [[nodiscard]] bool is_stranded(const env::Distribution& it) const {
        const env::Finding* failure = verdict_.failure_of(it.name());
        if (failure == nullptr || failure->diagnosis.kind != env::Diagnosis::Kind::Abi || failure->diagnosis.culprit ||
            failure->blame.origin != it.name() || installed_.find(env::torch_name()) == nullptr) {
            return stranded_.contains(it.name());
        }
        return stranded_.contains(it.name()) || backend::is_torch_extension(context_.catalogue(), it.name()) ||
               base::contains(base::read_file_if_present(it.folder / "WHEEL").value_or(""), "-linux_");
    }

    [[nodiscard]] bool is_wanted(const spec::PackageName& name) const {
        return std::ranges::count(result_.cure.requirements, name, &spec::UserRequirement::name) > 0;
    }

    /// The first cure for a package stands.
    void want(spec::UserRequirement requirement) {
        if (const env::Distribution* it = installed_.find(*requirement.name); it && it->has_lost_archive()) {
            doubt_source(*it, context_.catalogue(), result_.cure);
        }
        if (!is_wanted(*requirement.name)) {
            result_.cure.requirements.emplace_back(std::move(requirement), Asker::Doctor, "it is to be mended");
        }
    }

    void reinstall(spec::UserRequirement requirement) {
        const spec::PackageName name = *requirement.name;
        if (const env::Distribution* present = installed_.find(name)) {
            doubt_source(*present, context_.catalogue(), result_.cure);
        }
        want(std::move(requirement));
        std::ranges::find(result_.cure.requirements, name, &Demand::name)->reinstalls = true;
    }

    [[nodiscard]] bool is_cured(const spec::PackageName& name) const {
        return is_wanted(name) && !result_.cure.broken.contains(name);
    }

    /// What a repair would try; empty if there is nothing.
    [[nodiscard]] std::string search_for(const env::Finding& finding) const {
        const catalogue::Catalogue& catalogue = context_.catalogue();
        const auto may_change = [&](const spec::PackageName& name) {
            const env::Distribution* it = installed_.find(name);
            return it != nullptr && has_other_versions(*it, catalogue) && !catalogue.is_exclusive(name) &&
                   !state_.holds.contains(name) && !result_.edited.contains(name);
        };
        if (finding.diagnosis.alias != nullptr && installed_.find(finding.diagnosis.alias->name) == nullptr) {
            return "`rwheel doctor --fix` supplies the old name";
        }
        if (const catalogue::Provider* provider = catalogue.provider_of(finding.diagnosis.absent)) {
            return fmt::format("`rwheel doctor --fix` tries {}", provider->requirement);
        }
        if (!is_of_versions(finding)) {
            return "";
        }
        for (const env::Suspect& suspect : finding.blame.suspects) {
            if (may_change(suspect.name)) {
                return fmt::format("`rwheel doctor --fix` tries other versions of {}", suspect.name);
            }
        }
        if (fails_by_itself(finding) && may_change(finding.distribution)) {
            return fmt::format("`rwheel doctor --fix` tries other versions of {}, or of what it needs",
                               finding.distribution);
        }
        const bool has_dependencies = std::ranges::any_of(installed_.find(finding.distribution)->metadata.requirements,
                                                          may_change, &spec::Requirement::name);
        return has_dependencies && finding.diagnosis.absent.empty() && !is_of_torch_set(catalogue, finding)
                   ? "`rwheel doctor --fix` tries its dependencies as they were at its release"
                   : "";
    }

    const Context& context_;
    const env::Environment& environment_;
    const Request& settings_;
    env::Installed installed_;
    env::State state_;
    Examination result_;
    std::optional<env::Names> needed_;
    /// Those that nothing needs, and whose requirements a later request has overruled.
    env::Names orphans_;
    env::Verdict verdict_;
    std::map<spec::PackageName, gpu::Fit> stranded_;
    std::string bridge_;
    std::vector<std::string> unpinned_;
};

} // namespace

Examination examine(const Context& context, const env::Environment& environment, const Request& settings,
                    const ChangeOptions& options, const Exemptions& exemptions) {
    Doctor doctor(context, environment, settings);
    const env::GpuTarget gpu = doctor.check_torch_set();
    doctor.check_python();
    doctor.check_debris();
    doctor.run_checks(gpu, options, exemptions.trusts_records);
    doctor.check_files(exemptions);
    doctor.keep_records(options);
    doctor.check_tags();
    doctor.check_requirements();
    doctor.check_requests();
    doctor.check_imports(options, exemptions.searched_in_vain);
    doctor.check_extensions();
    doctor.check_gpu_users(options, exemptions.searched_in_vain);
    doctor.check_gpu(gpu, options);
    doctor.check_other_tools();
    return doctor.finish();
}

} // namespace rwheel::ops
