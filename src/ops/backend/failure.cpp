#include "ops/backend/failure.h"

#include "base/text/format.h"

namespace rwheel::ops::backend {
namespace {

constexpr const char* cpu_hint = "`--gpu cpu` installs a CPU build";
constexpr const char* target_hint = "for a GPU build, name the GPU's target, as in `--gpu gfx1201`";

std::string hint_lines(std::vector<std::string> lines) {
    std::erase(lines, "");
    return base::join(lines, "\n");
}

std::string nearest_hint(const Choice& choice, const Nearest& nearest) {
    const auto& index = nearest.success.backend->index;
    const bool loses_gpu =
        nearest.choice.hardware.runtime == gpu::Runtime::Cpu && choice.hardware.runtime != gpu::Runtime::Cpu;
    return hint_lines(
        {fmt::format("the nearest build for {} is torch {}{}", nearest.choice.hardware, nearest.torch,
                     index ? ", on " + index->url : ""),
         fmt::format("add `--retarget` to take it in this request, or run `rwheel install torch=={} --gpu {}`",
                     nearest.torch, nearest.choice.gpu),
         loses_gpu ? target_hint : ""});
}

base::Error refusal_error(const Job& job, const Choice::Refusal& refusal, std::string hint) {
    const auto& pin = job.wishes.build_pin;
    return base::not_found(
        pin ? fmt::format("`{}` cannot be installed: {} {}", pin->text, refusal.index.name, refusal.why)
            : fmt::format("torch cannot come from {}: it {}", refusal.index.url, refusal.why),
        std::move(hint));
}

base::Error unserved_error(const Job& job, const gpu::Hardware& hardware) {
    const std::string_view system = gpu::system_title(job.system);
    if (hardware.targets.empty() && hardware.runtime == gpu::Runtime::Rocm) {
        return base::not_found(
            fmt::format("the catalogue does not know {}", base::join(job.context.machine().selected(), ", ")),
            hint_lines({target_hint, cpu_hint}));
    }
    // Of the indexes that only something curable stands in the way of, the last asks least.
    std::string closest;
    for (const auto& [index, rejection] :
         gpu::rank_indexes(job.catalogue, hardware, job.system, job.request.channel).passed_over) {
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

void throw_failure(const Job& job, const Choice& choice, const Search& search, const std::optional<Nearest>& nearest) {
    const bool has_gpu = choice.hardware.runtime != gpu::Runtime::Cpu;
    const bool has_vendor = std::ranges::any_of(choice.steps, [](const Step& step) { return step.index.has_value(); });
    const std::string cpu = has_gpu && choice.decider != Decider::Hold ? cpu_hint : "";
    const std::string other_build = nearest ? nearest_hint(choice, *nearest) : "";

    if (!choice.refused.empty() && !has_vendor) {
        throw refusal_error(job, choice.refused.front(), nearest ? other_build : cpu);
    }
    if (job.wishes.build_pin) {
        const std::string label = label_of(*job.wishes.build_pin->pin);
        for (const Choice::Refusal& refusal : choice.refused) {
            if (!refusal.index.toolkit || refusal.index.toolkit->label == label) {
                throw refusal_error(job, refusal, nearest ? other_build : cpu);
            }
        }
    }
    if (!search.outages().empty() && search.tried().empty()) {
        const Search::Outage& outage = search.outages().front();
        throw base::network_error(fmt::format("{} cannot be reached, and your other indexes have no torch that meets "
                                              "the request and can use {}: {}",
                                              outage.index.url, choice.hardware, outage.error.message()),
                                  hint_lines({"try again later, or reach it through `--mirror`", cpu}));
    }
    if (!has_vendor && choice.users_stand_in) {
        throw unserved_error(job, choice.hardware);
    }

    const auto& [name, proof, merit] = search.failure();
    if (!has_vendor && (!has_gpu || !choice.enforce)) {
        throw resolver::NoSolution(proof.with_hint(hint_lines({proof.hint(), other_build})), proof.packages());
    }
    std::string message =
        fmt::format("no build of torch for {} meets the request. On {}: {}", choice.hardware, name, proof.message());
    if (search.tried().size() > 1) {
        message += "\nThese backends were tried: " + base::join(search.tried(), ", ");
    }
    const bool is_narrow = has_gpu && (choice.decider == Decider::Request || choice.decider == Decider::Environment);
    const std::string widen =
        is_narrow ? "only this backend was tried; with `--gpu auto`, this command may move to another" : "";
    throw resolver::NoSolution(
        base::not_found(message, nearest ? hint_lines({other_build, cpu}) : hint_lines({proof.hint(), widen, cpu})),
        proof.packages());
}

} // namespace rwheel::ops::backend
