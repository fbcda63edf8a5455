#include "backend/builds.h"
#include "backend/explain/messages.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

constexpr const char* cpu_hint = "`--gpu cpu` installs a CPU build";
constexpr const char* target_hint = "for a GPU build, name the GPU's target, as in `--gpu gfx1201`";

std::string hint_lines(std::vector<std::string> lines) {
    std::erase(lines, "");
    return base::join(lines, "\n");
}

std::string way_without_gpu(const Decision& decision) {
    if (decision.reason == Reason::Hold) {
        return "";
    }
    return decision.reason == Reason::Machine
               ? fmt::format("{}, and `--gpu default` the default index's; under a launcher, set RWHEEL_GPU to either",
                             cpu_hint)
               : cpu_hint;
}

std::string nearest_hint(const Decision& decision, const Nearest& nearest) {
    const Decision& other = *nearest.attempt.decision;
    const auto& index = nearest.attempt.backend->index;
    const bool loses_gpu =
        other.hardware.runtime == catalogue::Runtime::Cpu && decision.hardware.runtime != catalogue::Runtime::Cpu;
    const std::vector<std::string>& unpinned = other.inputs.goal.unpinned;
    return hint_lines(
        {fmt::format("the nearest build for {} is torch {}{}", other.hardware, nearest.torch,
                     index ? ", on " + index->place() : ""),
         unpinned.empty()
             ? fmt::format("add `--retarget` to take it in this request, or run `rwheel install torch=={} --gpu {}`",
                           nearest.torch, *other.gpu)
             : fmt::format(
                   "add `--retarget` to take it, whatever {} asks for; the import check then shows whether that works",
                   base::join(unpinned, " and ")),
         loses_gpu ? target_hint : ""});
}

base::Error unserved_error(const Inputs& inputs, const gpu::Hardware& hardware, const gpu::Machine& machine) {
    const std::string_view system = catalogue::system_title(inputs.system);
    if (hardware.targets.empty() && hardware.runtime == catalogue::Runtime::Rocm) {
        return base::not_found(fmt::format("the catalogue does not know {}", base::join(machine.selected(), ", ")),
                               hint_lines({target_hint, cpu_hint}));
    }
    // A newer driver or another channel may be all that it takes. The last such index needs the oldest driver.
    std::string closest;
    for (const auto& [index, rejection] :
         gpu::rank_indexes(inputs.catalogue, hardware, inputs.system, inputs.goal.channel).passed_over) {
        if (std::holds_alternative<gpu::DriverTooOld>(rejection) ||
            std::holds_alternative<gpu::OtherChannel>(rejection)) {
            closest = fmt::format(": {} {}", index.name, gpu::describe(rejection));
        }
    }
    return base::not_found(
        fmt::format("no index has builds of torch for {} on {}{}", hardware, system, closest),
        hint_lines({hardware.targets.size() > 1 ? "choose one of the cards with `--gpu`" : "", cpu_hint}));
}

} // namespace

void throw_failure(const Inputs& inputs, const Decision& decision, const FailedAttempts& failures,
                   const gpu::Machine& machine, const std::optional<Nearest>& nearest) {
    const bool has_gpu = decision.hardware.runtime != catalogue::Runtime::Cpu;
    const bool has_vendor = std::ranges::any_of(
        decision.candidates, [](const Candidate& it) { return it.index && it.only_if == Candidate::Condition::None; });
    const std::string without_gpu = has_gpu ? way_without_gpu(decision) : "";
    const std::string other_build = nearest ? nearest_hint(decision, *nearest) : "";

    for (const Refusal& refusal : decision.refused) {
        const auto& pin = inputs.asked.build_pin;
        if (!has_vendor || (pin && (!refusal.index.toolkit || refusal.index.toolkit->label == label_of(*pin->pin)))) {
            const base::Error error = base::not_found(
                pin ? fmt::format("`{}` cannot be installed: {} {}", pin->text, refusal.index.name, refusal.why)
                    : fmt::format("torch cannot come from {}: it {}", refusal.index.place(), refusal.why),
                nearest ? other_build : without_gpu);
            const auto& set = inputs.catalogue.torch_set.built_together;
            throw resolver::NoSolution(error, {set.begin(), set.end()});
        }
    }
    if (!failures.outages.empty() && failures.tried.empty()) {
        const auto& [index, error] = failures.outages.front();
        throw base::network_error(
            fmt::format("{} cannot be reached, and your other indexes have no builds for {} that meet the request: {}",
                        index.place(), decision.hardware, error.message()),
            hint_lines({"try again later, or reach it through `--mirror`", without_gpu}));
    }
    if (decision.is_unserved) {
        throw unserved_error(inputs, decision.hardware, machine);
    }

    const auto& [name, proof, merit] =
        *std::ranges::max_element(failures.conflicts, {}, &FailedAttempts::Conflict::merit);
    if (!has_vendor && (!has_gpu || decision.candidates.back().check == HardwareCheck::TrustUser)) {
        throw proof.told_as(proof.with_hint(hint_lines({proof.hint(), other_build})));
    }
    std::string message =
        fmt::format("no build of torch for {} meets the request. On {}: {}", decision.hardware, name, proof.message());
    if (failures.tried.size() > 1) {
        message += "\nThese backends were tried: " + base::join(failures.tried, ", ");
    }
    const bool is_narrow = has_gpu && (decision.reason == Reason::Request || decision.reason == Reason::Environment);
    const std::string widen =
        is_narrow ? "only this backend was tried; with `--gpu auto`, this command may move to another" : "";
    throw proof.told_as(base::not_found(message, nearest ? hint_lines({other_build, without_gpu})
                                                         : hint_lines({proof.hint(), widen, without_gpu})));
}

} // namespace rwheel::backend
