#include "env/verify/gpu_examiner.h"

#include "base/hash.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/mask/mask_hook.h"
#include "gpu/system_faults.h"

#include <algorithm>

namespace rwheel::env {

const CheckResult* CheckRun::result_of(Check::Kind kind) const {
    const auto found = std::ranges::find(checks, kind, &Check::kind);
    return found == checks.end() ? nullptr : &results[static_cast<std::size_t>(found - checks.begin())];
}

bool CheckRun::has_passed(Check::Kind kind) const {
    const CheckResult* result = result_of(kind);
    return result != nullptr && result->status == CheckResult::Status::Passed;
}

CheckSettings with_mask(CheckSettings settings, const std::optional<gpu::Mask>& mask) {
    settings.variables.insert(mask_hook_off);
    if (mask) {
        settings.variables[mask->variable] = mask->value;
    }
    return settings;
}

bool GpuExaminer::works(const CheckRun& run) const {
    for (std::size_t i = 0; i < run.checks.size(); ++i) {
        const Check::Kind kind = run.checks[i].kind;
        if (kind != Check::Kind::Import && run.results[i].failed() &&
            rule_on(diagnose(kind, run.results[i], catalogue_).kind, {.kind = kind}) == Ruling::RollBack) {
            return false;
        }
    }
    // A card whose memory is full has been reached, and hiding it would be no cure.
    const CheckResult* kernels = run.result_of(Check::Kind::Kernels);
    return kernels != nullptr && kernels->was_computing;
}

CheckRun GpuExaminer::again(CheckRun run, const std::optional<gpu::Mask>& mask) const {
    const auto repeat = [&](const auto& is_due) {
        std::vector<Check> checks;
        std::vector<std::size_t> places;
        for (std::size_t i = 0; i < run.checks.size(); ++i) {
            if (is_due(i)) {
                checks.push_back(run.checks[i]);
                checks.back().targets_are_present = gpu_.is_present && !mask;
                places.push_back(i);
            }
        }
        std::vector<CheckResult> results = run_checks(checks, environment_, with_mask(settings_, mask));
        for (std::size_t i = 0; i < places.size(); ++i) {
            run.results[places[i]] = std::move(results[i]);
        }
    };
    repeat([&](std::size_t i) { return run.checks[i].kind != Check::Kind::Import; });
    if (works(run)) {
        repeat([&](std::size_t i) { return run.checks[i].kind == Check::Kind::Import && run.results[i].failed(); });
    }
    return run;
}

void GpuExaminer::find_mask(CheckRun& run, Verdict& verdict) const {
    const CheckResult* listing = run.result_of(Check::Kind::Devices);
    if (listing == nullptr || gpu::user_has_mask(catalogue_, machine_(), gpu_.build.runtime)) {
        return;
    }
    verdict.found_mask = works(run);
    if (verdict.found_mask ||
        (listing->failed() && diagnose(Check::Kind::Import, *listing, catalogue_).kind == Diagnosis::Kind::Lacking)) {
        return;
    }
    for (const gpu::Mask& mask :
         gpu::masks_to_try(catalogue_, machine_(), gpu_.build.runtime, run.checks.back().targets, listing->devices)) {
        CheckRun masked = again(run, mask);
        verdict.found_mask = works(masked);
        const CheckResult& kernels = *masked.result_of(Check::Kind::Kernels);
        if (kernels.was_computing || kernels.failed()) {
            run = std::move(masked);
        }
        if (verdict.found_mask) {
            verdict.mask = mask;
            return;
        }
    }
}

std::string GpuExaminer::conditions() const {
    const gpu::Machine& machine = machine_();
    std::string text = fmt::format("{} {}", base::join(gpu::preferred_targets(catalogue_, gpu_.build.targets), ","),
                                   machine.nvidia_driver ? machine.nvidia_driver->to_string() : "");
    for (const gpu::Device& it : machine.devices) {
        text += fmt::format("\n{} {} {} {} {} {}", it, it.uuid, it.address, it.is_reachable, it.is_disabled,
                            it.adrenalin ? it.adrenalin->to_string() : "");
    }
    for (const gpu::Fault& it : machine.faults) {
        text += "\n" + it.text;
    }
    // Libraries read many that the catalogue does not know, so only the shell's own are left out.
    for (const std::string& name : base::variable_names()) {
        if (name != "PWD" && name != "OLDPWD" && name != "SHLVL" && name != "_") {
            text += fmt::format("\n{}={}", name, base::variable(name).value_or(""));
        }
    }
    return base::sha256(text).hex();
}

void GpuExaminer::record(Verdict& verdict) const {
    const bool has_none = machine_().devices.empty();
    const auto is_amiss = [&](const Finding& it) {
        const bool is_of_files = it.kind == Check::Kind::Code || it.kind == Check::Kind::Libraries;
        return it.kind != Check::Kind::Import && !is_of_files && (!has_none || it.ruling != Ruling::GpuSkipped);
    };
    const bool is_sound = (verdict.gpu_passed ? !verdict.gpus.empty() : has_none && verdict.gpus.empty()) &&
                          !verdict.mask && std::ranges::none_of(verdict.findings, is_amiss);
    verdict.records.value().record_gpu(is_sound ? std::optional(ImportRecords::GpuRecord{conditions(), verdict.gpus})
                                                : std::nullopt);
}

bool GpuExaminer::recall(Verdict& verdict) const {
    const auto& known = verdict.records.value().gpu();
    if (!known || known->conditions != conditions()) {
        return false;
    }
    verdict.gpus = known->targets;
    verdict.gpu_passed = !verdict.gpus.empty();
    return true;
}

void GpuExaminer::explain(Finding& finding, const CheckResult& result) const {
    Diagnosis& diagnosis = finding.diagnosis;
    if (finding.kind == Check::Kind::Import) {
        const std::string remedy = diagnosis.kind == Diagnosis::Kind::Lacking
                                       ? gpu::remedy_for_libraries(catalogue_, machine_(), diagnosis.error)
                                       : "";
        diagnosis.remedy = remedy.empty() ? diagnosis.remedy : remedy;
        return;
    }
    // Where torch has reached the card, only a wrong target or an old driver can be the machine's part in it.
    const auto is_cause = [&](const gpu::Fault& fault) {
        const bool spoils_kernels = fault.kind == "old-driver" || fault.kind == "leftover-override" ||
                                    (fault.kind == "leftover-mask" && !result.other_target.empty());
        return fault.weight != gpu::Fault::Weight::Advice && fault.runtime == gpu_.build.runtime &&
               (!result.was_computing || (spoils_kernels && finding.ruling == Ruling::RollBack));
    };
    const std::vector<gpu::Fault> faults = gpu::faults_for(catalogue_, machine_(), gpu_.build);
    const auto fault = std::ranges::find_if(faults, is_cause);
    if (fault == faults.end() || finding.kind > Check::Kind::Convolution) {
        return;
    }
    diagnosis.cause = fault->text;
    diagnosis.remedy = fault->remedy;
    const bool excuses = finding.kind == Check::Kind::Devices ? fault->weight != gpu::Fault::Weight::Clue
                                                              : fault->weight == gpu::Fault::Weight::Obstacle;
    if (excuses && finding.kind != Check::Kind::Convolution) {
        diagnosis.kind = Diagnosis::Kind::NoGpu;
        finding.ruling = Ruling::GpuSkipped;
    }
}

} // namespace rwheel::env
