#include "ops/backend/advice.h"

#include "base/text/format.h"
#include "ops/backend/names.h"

#include <ranges>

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
        reporter.note("found no GPU, so torch will run on the CPU");
    }
    for (const gpu::Device& device : machine.devices) {
        if (device.selected) {
            reporter.note(fmt::format("found {}", device));
        } else if (uses_gpu) {
            reporter.note(fmt::format("not using {}: {}", device, device.reason));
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

    if (std::ranges::any_of(torch.metadata.extras, is_device_extra) &&
        std::ranges::none_of(torch.extras, is_device_extra) && job.request.follows_dependencies()) {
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

/// Whoever names an index for torch expects another torch, and may have mistyped its folder.
void report_idle_indexes(const Job& job, const Success& success) {
    if (!job.current.torch || !job.wishes.requires_torch_set) {
        return;
    }
    const auto warn = [&](const std::string& url, std::string_view why) {
        job.context.reporter().warning(fmt::format("{} is kept, as {} {}", *job.current.torch, url, why));
    };
    for (const gpu::VendorIndex& index : job.wishes.named) {
        if (std::ranges::count(success.solution.passed_backends, index.name, &PassedBackend::name) > 0) {
            warn(index.url, "cannot meet the request; check its spelling, or add -v to see why");
        }
    }
    for (const index::Location& location : job.wishes.users.locations) {
        if (!location.is_flat() && gpu::is_on_vendor_host(job.catalogue, location.url())) {
            warn(location.url(), "is no index that rwheel knows; check its spelling, or add `--reinstall-package "
                                 "torch` to ask it anyway");
        }
    }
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
        report_idle_indexes(job, success);
        return;
    }
    if (const auto& passed = success.solution.passed_backends; !passed.empty()) {
        reporter.note(
            fmt::format("passed over {}, which cannot meet the request; -v tells why, and so will `rwheel why torch`",
                        base::join(passed | std::views::transform(&PassedBackend::name), ", ")));
    }
    if (job.wishes.names_other_file) {
        reporter.note(fmt::format("using torch {}, from the file that the request names", torch->version()));
    } else if (backend.index) {
        reporter.note(
            fmt::format("using torch {} for {}, from {}", torch->version(), choice.hardware, backend.index->url));
    } else if (choice.users_stand_in && search.outages().empty()) {
        reporter.warning(fmt::format("no vendor's index can meet the request, so torch {} comes from your own indexes",
                                     torch->version()));
    }
    const env::Distribution* earlier = job.current.torch;
    if (earlier && choice.decider == Decider::Environment && !backend.index &&
        label_of(earlier->version()) != label_of(torch->version())) {
        reporter.warning(fmt::format("torch {} gives way to {}, which is another kind of build, as your indexes cannot "
                                     "meet the request with the first; `rwheel hold` forbids this",
                                     earlier->version(), torch->version()));
    }
    report_fit(job, choice, backend, *torch);
}

void report_faults(const Job& job, const Success& success) {
    base::Reporter& reporter = job.context.reporter();
    const resolver::Resolution& resolution = success.solution.resolution;
    const resolver::ResolvedPackage* torch = resolution.find(torch_name());
    const gpu::Situation situation =
        torch && success.backend ? success.backend->situation(job, torch->version()) : installed_situation(job);

    const auto report = [&](const spec::CoreMetadata& package) {
        for (const gpu::Rule* rule : job.catalogue.rules_for(package.name, package.version, situation)) {
            reporter.warning(fmt::format("{} {}: {}", package.name, package.version, rule->reason));
        }
        if (const auto text = mismatch(job.catalogue, situation, package.name, package.version)) {
            reporter.warning(*text);
        }
    };
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        if (package.artifact || new_torch(success)) {
            report(package.metadata);
        }
    }
    if (new_torch(success)) {
        for (const env::Distribution& it : job.around.installed.distributions) {
            if (!resolution.find(it.name()) && !success.solution.remove.contains(it.name()) && !it.satisfied_by &&
                !job.request.exact) {
                report(it.metadata);
            }
        }
        for (const gpu::Substitute* substitute : suggestions(job, situation, resolution)) {
            reporter.note(
                fmt::format("{}; add it with `rwheel install {}`", substitute->suggestion, substitute->by.front()));
        }
    }
}

std::optional<std::string> mismatch(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                                    const spec::PackageName& name, const spec::Version& version) {
    for (const gpu::Pairing& pairing : catalogue.pairings) {
        const spec::Requirement* partner = pairing.need_of(name);
        if (partner && situation.torch && pairing.when.holds(situation) && !partner->specifier.contains(version)) {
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
        const gpu::VariantGroup* slot = job.catalogue.group_of(substitute.package);
        if (substitute.suggestion.empty() || !slot || !substitute.when.holds(situation)) {
            continue;
        }
        const auto is_present = [&](const gpu::Variant& member) {
            return resolution.find(member.name) || job.around.installed.find(member.name);
        };
        const auto offered = std::ranges::find(slot->members, substitute.by.front(), &gpu::Variant::name);
        if (offered != slot->members.end() && has(offered->runtimes, situation.runtime) &&
            std::ranges::none_of(slot->members, is_present)) {
            found.push_back(&substitute);
        }
    }
    return found;
}

} // namespace rwheel::ops::backend
