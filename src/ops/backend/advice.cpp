#include "ops/backend/advice.h"

#include "base/format.h"
#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

const resolver::ResolvedPackage* new_torch(const Success& success) {
    const resolver::ResolvedPackage* torch = success.solution.resolution.find(torch_name());
    return torch && torch->artifact ? torch : nullptr;
}

void report_devices(const Job& job) {
    base::Reporter& reporter = job.context.reporter();
    const gpu::Machine& machine = job.context.machine();
    const bool uses_gpu = !machine.selected().empty();
    if (machine.devices.empty()) {
        reporter.note("Found no GPU, so a CPU build is used");
    }
    for (const gpu::Device& device : machine.devices) {
        if (device.selected) {
            reporter.note(fmt::format("Found {}", device));
        } else if (uses_gpu) {
            reporter.note(fmt::format("Not using {}: {}", device, device.reason));
        } else {
            const bool can_force = !device.target.empty();
            reporter.warning(fmt::format("a CPU build is used, and not {}: {}{}", device, device.reason,
                                         can_force ? fmt::format("; `--gpu {}` overrides this", device.target) : ""));
        }
    }
    for (const std::string& warning : machine.warnings) {
        reporter.warning(warning);
    }
}

/// Warns of a new torch that will leave a GPU idle, or compute wrongly on it.
void report_fit(const Job& job, const Choice& choice, const Backend& backend, const resolver::ResolvedPackage& torch) {
    base::Reporter& reporter = job.context.reporter();
    const gpu::Toolkit toolkit = backend.toolkit_of(job, torch.version());
    for (const std::string& target : backend.targets) {
        const gpu::Architecture* known = job.catalogue.architecture(target);
        if (known && !known->unusable.empty() && toolkit.runtime != gpu::Runtime::Cpu) {
            reporter.warning(fmt::format("{} is used as you asked, but {}", target, known->unusable));
        }
    }
    const auto is_device_extra = [](const auto& extra) { return extra.to_string().starts_with(device_extra_prefix); };
    if (std::ranges::any_of(torch.metadata.extras, is_device_extra) &&
        std::ranges::none_of(torch.extras, is_device_extra) && job.request.dependencies) {
        reporter.warning(fmt::format("torch {} is installed without kernels for any GPU; name yours, as in "
                                     "`rwheel install torch --gpu gfx1201`",
                                     torch.version()));
    }
    // A CPU build that was asked for by name needs no hint.
    const bool is_deliberate = choice.decider != Decider::Nothing && toolkit.runtime == gpu::Runtime::Cpu &&
                               !label_of(torch.version()).empty();
    if (is_deliberate || (choice.decider == Decider::GpuOption && choice.enforce)) {
        return;
    }
    const gpu::Hardware here = gpu::hardware_of(job.catalogue, job.context.machine());
    auto rejection = gpu::check_toolkit(job.catalogue, toolkit, here, job.system);
    if (!rejection && backend.index) {
        rejection = gpu::check_index(job.catalogue, *backend.index, here, job.system);
    }
    if (rejection) {
        reporter.warning(fmt::format("torch {} {}, so it cannot use {}; for a build that can, add `--gpu auto`",
                                     torch.version(), gpu::describe(*rejection),
                                     base::join(job.context.machine().selected(), " or ")));
    }
}

void report_overruling(const Job& job, const Choice& choice, const Backend& backend) {
    base::Reporter& reporter = job.context.reporter();
    const std::string decider = choice.decider == Decider::Hold          ? "torch is held"
                                : choice.decider == Decider::Environment ? "this environment keeps its backend"
                                : job.request.gpu.empty() ? "`--retarget` was given"
                                                          : fmt::format("`--gpu {}` decides", choice.gpu);
    if (choice.decider == Decider::Hold && !job.request.gpu.empty() && !job.request.gpu_is_saved &&
        job.request.gpu != job.current.memory.gpu) {
        reporter.note(fmt::format("`--gpu {}` is overruled, because torch is held", job.request.gpu));
    }
    if (choice.decider == Decider::Request || (backend.index && has(job.wishes.named, *backend.index))) {
        return;
    }
    for (const gpu::VendorIndex& index : job.wishes.named) {
        const auto refusal = std::ranges::find(choice.refused, index, &Choice::Refusal::index);
        reporter.warning(
            fmt::format("not taking torch from {}{}: {}{}", index.url,
                        refusal == choice.refused.end() ? "" : ", which " + refusal->why, decider,
                        choice.keeps_installed ? fmt::format(", and {} is kept", *job.current.torch) : ""));
    }
}

std::string subject(const Job& job, const gpu::VendorIndex& index) {
    const auto& pin = job.wishes.build_pin;
    return pin ? fmt::format("`{}` cannot be installed: {}", pin->text, index.name)
               : fmt::format("torch cannot come from {}: it", index.url);
}

} // namespace

void report_choice(const Job& job, const Choice& choice, const Search& search, const Success& success) {
    base::Reporter& reporter = job.context.reporter();
    const Backend& backend = *success.backend;
    const resolver::ResolvedPackage* torch = new_torch(success);
    if (torch && choice.decider == Decider::GpuOption && choice.gpu == gpu::GpuSpec{}.to_string()) {
        report_devices(job);
    }
    for (const Search::Outage& outage : search.outages()) {
        reporter.warning(fmt::format("{} cannot be reached, so {}: {}", outage.index.url,
                                     backend.index ? backend.name() + " stands in" : "your default index stands in",
                                     outage.error.message()));
    }
    report_overruling(job, choice, backend);
    if (!torch) {
        return;
    }
    if (backend.index) {
        reporter.note(
            fmt::format("Using torch {} for {}, from {}", torch->version(), choice.hardware, backend.index->url));
    } else if (choice.users_stand_in && search.outages().empty()) {
        reporter.warning(fmt::format("no vendor's index can meet the request, so torch {} comes from your own indexes",
                                     torch->version()));
    }
    report_fit(job, choice, backend, *torch);
}

void report_faults(const Job& job, const Success& success) {
    base::Reporter& reporter = job.context.reporter();
    const resolver::Resolution& resolution = success.solution.resolution;
    const resolver::ResolvedPackage* torch = resolution.find(torch_name());
    const gpu::Situation situation =
        torch && success.backend ? success.backend->situation(job, torch->version()) : installed_situation(job);

    for (const resolver::ResolvedPackage& package : resolution.packages) {
        if (!package.artifact) {
            continue;
        }
        for (const gpu::Rule* rule : job.catalogue.rules_for(package.name(), package.version(), situation)) {
            reporter.warning(fmt::format("{} {}: {}", package.name(), package.version(), rule->reason));
        }
        if (const auto text = mismatch(job.catalogue, situation, package.name(), package.version())) {
            reporter.warning(*text);
        }
    }
    if (new_torch(success)) {
        for (const gpu::Substitute* substitute : suggestions(job, situation, resolution)) {
            reporter.note(
                fmt::format("{}; add it with `rwheel install {}`", substitute->suggestion, substitute->by.front()));
        }
    }
}

void throw_failure(const Job& job, const Choice& choice, const Search& search, const std::string& nearest) {
    const bool has_gpu = choice.hardware.runtime != gpu::Runtime::Cpu;
    const bool has_vendor = std::ranges::any_of(choice.steps, [](const Step& step) { return step.index.has_value(); });
    const std::string cpu = has_gpu ? "`--gpu cpu` installs a CPU build" : "";
    const auto hint = [&](std::vector<std::string> parts) {
        std::erase(parts, "");
        return base::join(parts, "\n");
    };

    if (!choice.refused.empty() && (job.wishes.build_pin || !has_vendor)) {
        const auto& [index, why] = choice.refused.front();
        throw base::not_found(fmt::format("{} {}", subject(job, index), why), nearest.empty() ? cpu : nearest);
    }
    if (!search.outages().empty() && search.tried().empty()) {
        const Search::Outage& outage = search.outages().front();
        throw base::network_error(
            fmt::format("{} cannot be reached, and your other indexes have no torch that meets the request and can use "
                        "{}: {}",
                        outage.index.url, choice.hardware, outage.error.message()),
            hint({"try again later, or reach it through `--mirror`", cpu}));
    }
    if (!has_vendor && choice.users_stand_in) {
        const bool is_unknown = choice.hardware.targets.empty();
        const std::string gpus =
            is_unknown ? base::join(job.context.machine().selected(), ", ") : choice.hardware.to_string();
        throw base::not_found(
            fmt::format("no index has builds of torch for {} on {}", gpus, gpu::system_title(job.system)),
            hint({is_unknown ? "if you know its target, name it, as in `--gpu gfx1201`" : "`rwheel gpu` shows why",
                  cpu}));
    }

    const auto& [name, failure, merit] = *search.failure();
    if (!has_vendor && (!has_gpu || !choice.enforce)) {
        throw resolver::NoSolution(failure.with_hint(hint({failure.hint(), nearest})), failure.packages());
    }
    const std::string others = search.tried().size() > 1
                                   ? fmt::format("\nThese backends were tried: {}", base::join(search.tried(), ", "))
                                   : "";
    const std::string widen = choice.decider == Decider::GpuOption || choice.decider == Decider::Hold || !has_gpu
                                  ? ""
                                  : "`--gpu auto` tries every backend for this machine";
    throw resolver::NoSolution(base::not_found(fmt::format("no build of torch for {} meets the request. On {}: {}{}",
                                                           choice.hardware, name, failure.message(), others),
                                               hint({nearest.empty() ? failure.hint() : nearest, widen,
                                                     choice.decider == Decider::Hold ? "" : cpu})),
                               failure.packages());
}

std::optional<std::string> mismatch(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                                    const spec::PackageName& name, const spec::Version& version) {
    for (const gpu::Pairing& pairing : catalogue.pairings) {
        const auto partner = std::ranges::find(pairing.with, name, &spec::Requirement::name);
        if (partner != pairing.with.end() && situation.torch && pairing.when.holds(situation) &&
            !partner->specifier.contains(version)) {
            return fmt::format("{} {} does not go with torch {}, which needs {}", name, version, *situation.torch,
                               *partner);
        }
    }
    return std::nullopt;
}

std::vector<const gpu::Substitute*> suggestions(const Job& job, const gpu::Situation& situation,
                                                const resolver::Resolution& resolution) {
    std::vector<const gpu::Substitute*> found;
    for (const gpu::Substitute& substitute : job.catalogue.substitutes) {
        const gpu::Slot* slot = job.catalogue.slot_of(substitute.package);
        if (substitute.suggestion.empty() || !slot || !substitute.when.holds(situation)) {
            continue;
        }
        const auto is_present = [&](const gpu::SlotMember& member) {
            return resolution.find(member.name) || job.around.installed.find(member.name);
        };
        const auto offered = std::ranges::find(slot->members, substitute.by.front(), &gpu::SlotMember::name);
        if (offered != slot->members.end() && has(offered->runtimes, situation.runtime) &&
            std::ranges::none_of(slot->members, is_present)) {
            found.push_back(&substitute);
        }
    }
    return found;
}

} // namespace rwheel::ops::backend
