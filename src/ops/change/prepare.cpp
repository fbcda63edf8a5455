#include "ops/change/prepare.h"

#include "backend/decide/installed_torch.h"
#include "base/os/thread_pool.h"
#include "base/text/url_text.h"
#include "env/packages/bytecode.h"
#include "env/packages/wheel_layout.h"
#include "ops/change/as_before.h"
#include "ops/records/choice_record.h"
#include "ops/stopwatch.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using resolver::ResolvedPackage;
using Packages = std::vector<const ResolvedPackage*>;

void forget_removed(const Plan& plan, env::State& state) {
    for (const env::Distribution* distribution : plan.removed) {
        const spec::PackageName& name = distribution->name();
        const auto has_name = [&](const ResolvedPackage* package) { return package->name() == name; };
        state.packages.erase(name);
        if (std::ranges::none_of(plan.packages, has_name) &&
            std::ranges::count(plan.placeholders, name, &Placeholder::name) == 0) {
            state.requested.erase(name);
            state.holds.erase(name);
            state.mask = name == env::torch_name() ? std::nullopt : state.mask;
        }
        // A folder or a branch may hold other code under the same version.
        const auto is_back = [&](const ResolvedPackage* package) {
            return has_name(package) && package->version() == distribution->version() && !package->artifact->direct;
        };
        if (std::ranges::none_of(plan.packages, is_back)) {
            std::erase_if(state.bounds, [&](const env::LearnedBound& bound) { return bound.of == name; });
        }
    }
}

std::optional<index::Wanted> ready_wheel(const ResolvedPackage& package, const Solution& solution) {
    if (const auto repacked = solution.repacked.find(package.name()); repacked != solution.repacked.end()) {
        return index::Wanted{index::File::at(base::file_url(repacked->second))};
    }
    const resolver::Artifact& artifact = *package.artifact;
    return artifact.is_wheel() ? std::optional(index::Wanted{*artifact.file, artifact.allowed_hashes}) : std::nullopt;
}

/// Builds come first: they fail more often than downloads, and nobody wants to learn that after gigabytes.
std::vector<wheel::StoredWheel> obtain_wheels(const Context& context, const Packages& packages,
                                              const Solution& solution, SourceBuilder& sources,
                                              const env::Environment& environment, env::Transaction& transaction,
                                              env::EarlyBytecode* early) {
    const Stopwatch stopwatch;
    std::vector<wheel::StoredWheel> wheels(packages.size());
    std::vector<index::Wanted> wanted;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < packages.size(); ++i) {
        if (auto file = ready_wheel(*packages[i], solution)) {
            wanted.push_back(std::move(*file));
            places.push_back(i);
            continue;
        }
        try {
            wheels[i] = sources.wheel(*packages[i]->artifact, transaction);
        } catch (base::Error& error) {
            error.culprits = {packages[i]->name().to_string()};
            throw;
        }
    }
    context.reporter().activity("Fetching");
    std::vector<wheel::StoredWheel> fetched = context.client().fetch_wheels(wanted, [&](const wheel::StoredWheel& it) {
        if (early != nullptr && !env::has_kept_bytecode(it, environment)) {
            const catalogue::ImportProbe* probe = context.catalogue().probe_for(*spec::PackageName::parse(it.name));
            early->add(it, probe != nullptr ? probe->statements : std::vector<std::string>());
        }
    });
    for (std::size_t i = 0; i < fetched.size(); ++i) {
        wheels[places[i]] = std::move(fetched[i]);
    }
    if (!wheels.empty()) {
        context.reporter().step(fmt::format("Prepared {} in {}", base::counted(wheels.size(), "package"), stopwatch));
    }
    return wheels;
}

env::WheelOrigin origin_of(const ResolvedPackage& package, const wheel::StoredWheel& wheel,
                           const LockedEnvironment& place, const SourceBuilder& sources) {
    const env::Distribution* earlier = place.installed.find(package.name());
    env::WheelOrigin origin{package.requested || (earlier != nullptr && earlier->is_requested())};
    if (const auto& source = package.artifact->direct) {
        origin.direct_url = sources.as_installed(*source, package.name());
    }
    if (origin.direct_url && origin.direct_url->is_wheel() && origin.direct_url->hashes.empty() &&
        !wheel.sha256.empty()) {
        origin.direct_url->hashes = {{"sha256", wheel.sha256}};
    }
    return origin;
}

/// Of a wheel that was put together from a copy, there is at most its index's word.
std::string sha256_of(const ResolvedPackage& package, const wheel::StoredWheel& wheel) {
    const auto listed = wheel.sha256.empty() ? spec::find_sha256(package.artifact->file->hashes) : std::nullopt;
    return listed ? listed->hex : wheel.sha256;
}

/// Null unless it is an extension.
base::Json extension_record(const ResolvedPackage& package, const Solution& solution, SourceBuilder& sources) {
    if (const auto known = solution.extensions.find(package.name()); known != solution.extensions.end()) {
        return known->second.to_json();
    }
    const bool is_built = !package.artifact->is_wheel() && !solution.repacked.contains(package.name());
    const auto fit = is_built && package.name() != env::torch_name() ? sources.fit_of(*package.artifact) : std::nullopt;
    return fit ? backend::ExtensionRecord{*fit, package.version(), package.index}.to_json() : base::Json();
}

bool shapes_torch(const Context& context, const Plan& plan) {
    const auto is_part = [&](const ResolvedPackage* package) {
        const auto is_of_torch = [&](const resolver::Edge& edge) {
            return !edge.from || context.catalogue().is_exclusive(*edge.from) ||
                   context.catalogue().is_support(*edge.from);
        };
        // Another package's pure Python, as nvidia-ml-py is, only shares the vendor's prefix.
        const bool is_pure = package->artifact->file && package->artifact->file->filename.ends_with("-any.whl");
        return package->name() == env::torch_name() || (context.catalogue().is_support(package->name()) &&
                                                        (!is_pure || std::ranges::any_of(package->edges, is_of_torch)));
    };
    return std::ranges::any_of(plan.packages, is_part);
}

env::GpuTarget gpu_for(const LockedEnvironment& place, catalogue::Situation build) {
    build.site = base::to_text(place.environment.scheme.platlib);
    return {build,
            build.runtime != catalogue::Runtime::Cpu && place.context.machine_at_a_glance().has_any(build.targets)};
}

} // namespace

env::State state_after(const Solution& solution, const Plan& plan, env::State state, env::Requests requests) {
    state.backend = solution.backend;
    state.requested = std::move(requests);
    forget_removed(plan, state);
    return state;
}

void record_choices(const Solution& solution, env::State& state) {
    for (const ResolvedPackage& package : solution.resolution.packages) {
        if (state.provenance_of(package.name(), package.version()) == nullptr) {
            continue;
        }
        base::Json& choice = state.packages.at(package.name()).choice;
        if (package.artifact) {
            choice = ChoiceRecord::of(package, solution).to_json();
        } else if (!package.passed_over.empty()) {
            choice = ChoiceRecord::from_json(choice).with_passed_over(package).to_json();
        }
    }
}

PreparedChange prepare(const Context& context, const LockedEnvironment& place, const Solution& solution,
                       const Plan& plan, env::State state, SourceBuilder& sources, env::Transaction& transaction,
                       VerifyMode verification) {
    // Where two have the same file the later wins, and that should be the one that the user asked for.
    Packages packages = plan.packages;
    std::ranges::stable_sort(packages, {}, &ResolvedPackage::requested);
    order_as_before_switch(place.environment, packages);

    std::shared_ptr<env::EarlyBytecode> early;
    if (verification != VerifyMode::Off && packages.size() > 1 && !place.options.forbids_bytecode &&
        env::can_place_bytecode(place.environment)) {
        early = std::make_shared<env::EarlyBytecode>(place.environment, context.cache().temp_directory("bytecode"));
    }
    PreparedChange change{
        .summary = plan.changes(),
        .files = {plan.removed_folders(), std::vector<env::Payload>(2 * packages.size())},
        .state = std::move(state),
        .wheels = obtain_wheels(context, packages, solution, sources, place.environment, transaction, early.get()),
        .early_bytecode = early,
        .facts = {.orphans = solution.resolution.orphans,
                  .backend_changed = solution.backend_changed,
                  .gpu = gpu_for(place, solution.situation),
                  .shapes_torch = shapes_torch(context, plan)}};
    if (early) {
        early->stop();
    }
    const auto bytecode_of = [&](const wheel::StoredWheel& wheel) {
        env::Payload kept =
            place.options.forbids_bytecode ? env::Payload() : env::kept_bytecode(wheel, place.environment);
        return kept.files.empty() && early ? early->payload_of(wheel) : kept;
    };
    std::vector<wheel::GpuCode> code(packages.size());
    base::parallel_for(change.files.added.size(), [&](std::size_t slot) {
        const wheel::StoredWheel& wheel = change.wheels[slot / 2];
        const ResolvedPackage& package = *packages[slot / 2];
        if (slot % 2 == 1 && verification != VerifyMode::Off &&
            gpu::may_hold_kernels(context.catalogue(), package.name(), package.version())) {
            code[slot / 2] = wheel::gpu_code_of(wheel);
        }
        change.files.added[slot] =
            slot % 2 == 0 ? env::lay_out(wheel, origin_of(package, wheel, place, sources), place.environment)
                          : bytecode_of(wheel);
    });
    for (const Placeholder& placeholder : plan.placeholders) {
        change.files.added.push_back(
            env::lay_out_placeholder(placeholder.name, placeholder.version, placeholder.variant, place.environment));
    }
    for (std::size_t i = 0; i < packages.size(); ++i) {
        const ResolvedPackage& package = *packages[i];
        change.state.packages.insert_or_assign(
            package.name(), env::Provenance{.version = package.version().to_string(),
                                            .sha256 = sha256_of(package, change.wheels[i]),
                                            .extension = extension_record(package, solution, sources)});
        change.facts.fresh.insert(package.name());
        change.facts.gpu_code.emplace(package.name(), std::move(code[i]));
        if (package.requested) {
            change.facts.requested.insert(package.name());
        }
    }
    return change;
}

PreparedChange prepare_removal(const LockedEnvironment& place, const Plan& plan) {
    PreparedChange change{
        .summary = plan.changes(), .files = {plan.removed_folders()}, .state = place.state, .facts = {.lenient = true}};
    forget_removed(plan, change.state);
    change.facts.gpu = gpu_of_installed(place);
    return change;
}

env::GpuTarget gpu_of_installed(const LockedEnvironment& place) {
    env::GpuTarget gpu;
    if (place.installed.find(env::torch_name()) != nullptr) {
        const backend::EnvironmentState environment{place.environment.interpreter.target, place.installed, place.state};
        const auto torch = backend::InstalledTorch::read(place.context.catalogue(), environment);
        gpu = gpu_for(place, {.runtime = torch.runtime(),
                              .toolkit = torch.toolkit->version,
                              .torch = torch.version(),
                              .targets = torch.memory.targets});
    }
    gpu.cards = cards_for(place.context, gpu.build, "");
    return gpu;
}

} // namespace rwheel::ops
