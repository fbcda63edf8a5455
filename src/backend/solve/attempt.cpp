#include "backend/solve/attempt.h"

#include "backend/solve/policy.h"
#include "backend/solve/variants.h"
#include "backend/vendors/amd.h"
#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

/// A placeholder satisfies requirements only as long as its variant is there.
bool is_void_placeholder(const Inputs& inputs, const env::Distribution& distribution) {
    const auto& variant = distribution.satisfied_by;
    return variant && (!inputs.installed().find(*variant) ||
                       (inputs.goal.exact && !inputs.asked.about(*variant).required && !inputs.is_held(*variant)));
}

void drop_trimmed_needs(const Inputs& inputs, spec::CoreMetadata& metadata) {
    const auto is_trimmed = [&](const spec::Requirement& it) {
        return catalogue::matches_any(inputs.catalogue.trimmings.packages, it.name.to_string()) &&
               inputs.installed().find(it.name) == nullptr;
    };
    if (std::ranges::any_of(metadata.requirements, is_trimmed)) {
        std::vector<spec::Requirement> needs;
        std::ranges::remove_copy_if(metadata.requirements, std::back_inserter(needs), is_trimmed);
        metadata.requirements = std::move(needs);
    }
}

void add_installed_packages(const Inputs& inputs, resolver::Problem& problem) {
    for (const env::Distribution& each : inputs.environment.installed.distributions) {
        const bool is_of_torch = inputs.catalogue.is_exclusive(each.name());
        if (!inputs.environment.is_to_change) {
            if (is_of_torch) {
                problem.preferences.emplace(each.name(), each.version());
            }
        } else if (!is_void_placeholder(inputs, each)) {
            problem.installed.push_back({each.metadata, each.direct_url, is_of_torch});
            problem.installed.back().is_requested = each.is_requested() ||
                                                    inputs.environment.state.requested.contains(each.name()) ||
                                                    inputs.is_held(each.name());
            if (inputs.goal.mends) {
                drop_trimmed_needs(inputs, problem.installed.back().metadata);
            }
            if (const auto extras = inputs.environment.extras.find(each.name());
                extras != inputs.environment.extras.end()) {
                problem.installed.back().extras = extras->second;
            }
        }
        if (inputs.is_held(each.name())) {
            // What is not required would go, with all that it needs.
            auto& demands = inputs.goal.exact && !each.satisfied_by ? problem.requirements : problem.constraints;
            demands.push_back({{.name = each.name(), .specifier = spec::SpecifierSet::pin(each.version())},
                               Asker::Hold,
                               "it is held; `rwheel unhold` releases it"});
        }
    }
}

resolver::Problem problem_of(const Inputs& inputs, const Adjustments& adjustments) {
    const Options& options = inputs.options;
    const EnvironmentState& environment = inputs.environment;
    resolver::Problem problem{static_cast<const resolver::Goal&>(inputs.goal),
                              static_cast<const resolver::Options&>(options)};
    problem.constraints.insert(problem.constraints.begin(), environment.constraints.begin(),
                               environment.constraints.end());
    std::ranges::copy(adjustments.withheld, std::back_inserter(problem.exclusions));
    problem.bounds = known_bounds(inputs.catalogue, environment.state);
    problem.earlier_requests = environment.earlier_requests;
    for (const auto& [name, version] : environment.preferences) {
        problem.preferences.insert_or_assign(name, version);
    }
    problem.protect_installed = !inputs.goal.exact;
    problem.indexes = inputs.asked.users;
    problem.formats = amd::allowing_rocm(options.formats);
    problem.prefer_binary = options.prefer_binary;
    problem.prereleases = options.prereleases;
    problem.require_hashes = options.require_hashes;
    add_installed_packages(inputs, problem);

    std::ranges::copy(environment.requirements, std::back_inserter(problem.requirements));
    std::ranges::copy(adjustments.variant_limits, std::back_inserter(problem.requirements));
    for (const spec::PackageName& variant : adjustments.overwritten) {
        problem.reinstall.names.insert(variant);
        problem.preferences.insert_or_assign(variant, inputs.installed().find(variant)->version());
        problem.requirements.push_back(
            {{.name = variant}, Asker::Catalogue, "another package has overwritten its files"});
    }
    return problem;
}

Attempt::Result solve_without_backend(const Inputs& inputs, const resolver::Problem& problem,
                                      const NoBackendPolicy& policy, const Services& services) {
    const auto is_left_out = [&](const Demand& line) {
        return line.name && !line.source &&
               (policy.leaves_out(*line.name, line.specifier) ||
                (problem.upgrade_requested && is_steered(inputs.catalogue, *line.name)));
    };
    if (std::ranges::any_of(problem.requirements, is_left_out)) {
        return {.needs_backend = true};
    }
    const catalogue::Situation situation = installed_situation(inputs);
    Solution solution{
        .resolution = resolver::resolve(problem, inputs.environment.target, services.client, services.sources, policy),
        .backend = inputs.environment.state.backend,
        .torch = inputs.torch.build(),
        .situation = situation};
    policy.conclude(solution);
    const auto is_for_backend = [&](const resolver::Concession& it) {
        return std::ranges::any_of(it.proof.packages(),
                                   [&](const auto& name) { return is_steered(inputs.catalogue, name); });
    };
    const bool needs_backend = policy.needs_backend(solution.resolution) ||
                               std::ranges::any_of(solution.resolution.concessions, is_for_backend);
    return {std::move(solution), situation, needs_backend};
}

/// The installed members of the set move with torch, so that none is left behind built for another.
void carry_installed_set(const Inputs& inputs, const Backend& backend, resolver::Problem& problem) {
    const bool carries = inputs.torch.distribution && inputs.goal.follows_dependencies() && !inputs.goal.exact;
    for (const env::Distribution& distribution : inputs.installed().distributions) {
        const spec::PackageName& name = distribution.name();
        const bool is_paired = inputs.catalogue.is_paired(name);
        const bool follows = inputs.catalogue.is_built_with_torch(name) || (is_paired && inputs.upgrades_torch());
        if (carries && follows && !inputs.asked.about(name).required) {
            problem.requirements.push_back(
                {{.name = name}, Asker::Catalogue, "it is installed, and must match the rest of the torch set"});
        }
        if (carries && is_paired && inputs.upgrades_torch() && !inputs.is_held(name)) {
            problem.upgrade.names.insert(name);
        }
    }
    if (backend.keeps_torch && !inputs.is_held(torch_name())) {
        problem.constraints.push_back({{.name = torch_name(), .specifier = spec::SpecifierSet::pin(*backend.torch)},
                                       Asker::Catalogue,
                                       "it is installed"});
    }
    if (backend.is_installed) {
        return;
    }
    // Families publish different files under one version, so nothing of another backend can stay.
    std::erase_if(problem.installed, [&](const resolver::InstalledPackage& package) {
        const spec::PackageName& name = package.metadata.name;
        const auto& variant = inputs.installed().find(name)->satisfied_by;
        return inputs.torch.distribution && inputs.catalogue.is_exclusive(variant.value_or(name)) &&
               !inputs.is_held(name);
    });
}

TorchBuild build_of(const resolver::ResolvedPackage& torch, const Backend& backend, std::vector<std::string> targets) {
    const resolver::Artifact& artifact = *torch.artifact;
    const bool is_locked = !artifact.direct && !torch.index;
    return {torch.version(),
            is_locked ? spec::DirectUrl{.url = artifact.file->url, .hashes = artifact.file->hashes} : artifact.direct,
            backend.index, std::move(targets)};
}

/// Calls `visit` for each requirement of each of `roots`, and goes on from those for which it returns true.
/// Markers are ignored, since nothing records which extras another tool installed a package with.
template <typename Visit>
void walk(const env::Installed& installed, std::vector<const env::Distribution*> roots, Visit visit) {
    while (!roots.empty()) {
        const env::Distribution* next = roots.back();
        roots.pop_back();
        for (const spec::Requirement& requirement : next->metadata.requirements) {
            if (const env::Distribution* found = installed.find(requirement.name); found && visit(*found)) {
                roots.push_back(found);
            }
        }
    }
}

/// What only the installed torch needs, if another takes its place.
std::set<spec::PackageName> leftovers(const Inputs& inputs, const resolver::Resolution& resolution,
                                      bool backend_changed) {
    const resolver::ResolvedPackage* torch = resolution.find(torch_name());
    if (!inputs.installed().find(torch_name()) || !torch || !torch->artifact || !inputs.goal.follows_dependencies()) {
        return {};
    }
    const env::Installed& installed = inputs.installed();
    const auto may_leave = [&](const env::Distribution& it) {
        return inputs.catalogue.is_support(it.name()) && !resolution.find(it.name()) && !inputs.is_held(it.name()) &&
               !it.inherited && !it.satisfied_by;
    };

    std::set<spec::PackageName> leaving;
    std::set<spec::PackageName> seen;
    walk(installed, {inputs.torch.distribution}, [&](const env::Distribution& it) {
        if (may_leave(it) && !it.is_requested()) {
            leaving.insert(it.name());
        }
        return inputs.catalogue.is_support(it.name()) && seen.insert(it.name()).second;
    });
    std::vector<const env::Distribution*> staying;
    for (const env::Distribution& it : installed.distributions) {
        const resolver::ResolvedPackage* resolved = resolution.find(it.name());
        if (!leaving.contains(it.name()) && !(resolved && resolved->artifact) &&
            !inputs.catalogue.is_exclusive(it.name())) {
            staying.push_back(&it);
        }
    }
    walk(installed, staying, [&](const env::Distribution& it) { return leaving.erase(it.name()) > 0; });

    for (const env::Distribution& it : installed.distributions) {
        if (backend_changed && may_leave(it) && inputs.catalogue.is_exclusive(it.name())) {
            leaving.insert(it.name());
        }
    }
    return leaving;
}

/// An installed torch that the request allows is likelier than the backend's newest.
std::optional<spec::Version> expected_torch(const Attempt& attempt) {
    const Inputs& inputs = attempt.decision->inputs;
    const bool may_stay = attempt.backend->is_installed && !inputs.upgrades_torch() &&
                          inputs.asked.about(torch_name()).specifier.contains(inputs.torch.version());
    return attempt.adjustments.torch ? attempt.adjustments.torch
           : may_stay                ? inputs.torch.version()
                                     : attempt.backend->torch;
}

/// Whether a release has a known fault beside the torch that was `chosen`, and none beside the `expected` one.
bool has_unforeseen_fault(const catalogue::Catalogue& catalogue, const resolver::Resolution& resolution,
                          const catalogue::Situation& expected, const catalogue::Situation& chosen) {
    return std::ranges::any_of(resolution.packages, [&](const resolver::ResolvedPackage& it) {
        return !catalogue.is_exclusive(it.name()) && catalogue.fault_of(it.name(), it.version(), chosen) != nullptr &&
               catalogue.fault_of(it.name(), it.version(), expected) == nullptr;
    });
}

std::optional<TorchBuild> expected_build(const Attempt& attempt) {
    const Inputs& inputs = attempt.decision->inputs;
    const auto version = attempt.backend ? expected_torch(attempt) : std::nullopt;
    if (!version || (attempt.backend->is_installed && *version == inputs.torch.version())) {
        return inputs.torch.build();
    }
    return inputs.asked.about(torch_name()).by_url
               ? std::nullopt
               : std::optional(
                     TorchBuild{*version, std::nullopt, attempt.backend->index, attempt.decision->hardware.targets});
}

/// For what needs a GPU and no torch.
gpu::Hardware hardware_for_extensions(const Inputs& inputs, const Services& services) {
    using Kind = gpu::GpuSpec::Kind;
    const bool looks_here =
        inputs.environment.is_to_change || inputs.options.follows_machine || !inputs.goal.gpu.empty();
    const gpu::Hardware hardware = looks_here ? hardware_of(inputs, services.machine(true)) : gpu::Hardware();
    const auto named = inputs.gpu.kind == Kind::Index ? catalogue::Toolkit::parse(inputs.gpu.index) : std::nullopt;
    return named && named->runtime != hardware.runtime ? gpu::Hardware{named->runtime} : hardware;
}

Attempt::Failure failure_of(const Inputs& inputs, const ExtensionGuide& guide, const resolver::NoSolution& proof) {
    Attempt::Failure failure{proof};
    for (const spec::PackageName& name : proof.packages()) {
        if (guide.is_left_behind(name) && !inputs.asked.about(name).required) {
            failure.left_behind = name;
        }
        // A conflict over one of its dependencies is an ordinary one.
        const auto is_its_need = [&](const resolver::Edge& edge) { return edge.from == name; };
        if (guide.is_extension(name) && std::ranges::none_of(proof.edges(), is_its_need)) {
            failure.extension.emplace(name, guide.no_build_of(name, proof));
        }
    }
    return failure;
}

Attempt::Result solve_on_backend(const Attempt& attempt, const resolver::Problem& problem, const BackendPolicy& policy,
                                 const Services& services) {
    const Decision* decision = attempt.decision.get();
    const std::optional<Backend>& backend = attempt.backend;
    const Inputs& inputs = decision->inputs;
    amd::RocmReader reader(inputs.catalogue, services.client,
                           {backend->targets, backend->index ? backend->index->family : "", inputs.options.formats},
                           services.sources);

    Solution solution{.resolution =
                          resolver::resolve(problem, inputs.environment.target, services.client, reader, policy)};
    std::erase_if(solution.resolution.concessions, [](const auto& it) { return it.edge.rank() == Rank::Date; });
    const resolver::ResolvedPackage* torch = solution.resolution.find(torch_name());
    const catalogue::Situation situation =
        backend->situation(*decision, torch ? std::optional(torch->version()) : std::nullopt);
    solution.situation = torch ? situation : installed_situation(inputs);
    const gpu::Hardware& hardware = decision->hardware;
    const bool is_for_hardware = solution.situation.runtime == hardware.runtime;
    solution.situation.targets = hardware.targets_for(solution.situation.runtime);
    solution.torch =
        solution.new_torch() ? build_of(*torch, *backend, solution.situation.targets) : inputs.torch.build();
    if (is_for_hardware) {
        base::add_each_once(solution.situation.targets, hardware.spare_targets);
    }
    solution.backend_changed = torch && inputs.torch.distribution && !backend->is_installed;
    solution.remove = leftovers(inputs, solution.resolution, solution.backend_changed);
    solution.repacked = reader.wheels_for(solution.resolution);
    policy.conclude(solution);
    Attempt::Result result{std::move(solution), situation};
    result.has_other_torch = situation.torch != expected_torch(attempt) &&
                             result.solution.resolution.find(torch_name()) != nullptr &&
                             (policy.depends_on_torch() ||
                              has_unforeseen_fault(inputs.catalogue, result.solution.resolution,
                                                   backend->situation(*decision, expected_torch(attempt)), situation));
    for (const resolver::ResolvedPackage& package : result.solution.resolution.packages) {
        const spec::PackageName& name = package.name();
        const auto record = result.solution.extensions.find(name);
        const bool is_doubtful = record != result.solution.extensions.end()
                                     ? policy.distance(name, record->second.version) > 0
                                     : policy.ExtensionGuide::demotion(name, package.version()).has_value();
        if (package.artifact && policy.is_extension(name) && inputs.installed().find(name) == nullptr &&
            (is_doubtful || (!package.artifact->is_wheel() && !package.artifact->direct))) {
            result.without_wheel.push_back(name);
        }
    }
    return result;
}

} // namespace

ExtensionGuide Attempt::guide(const Services& services) const {
    const Inputs& inputs = decision->inputs;
    catalogue::Situation torch =
        backend ? backend->situation(*decision, expected_torch(*this)) : installed_situation(inputs);
    if (backend) {
        torch.targets = decision->hardware.targets_for(torch.runtime);
    }
    return {inputs, std::move(torch), [&inputs, &services] { return hardware_for_extensions(inputs, services); },
            adjustments.stranded};
}

std::variant<Attempt::Result, Attempt::Failure> Attempt::run(const Services& services, const Demands& wishes) const {
    const Inputs& inputs = decision->inputs;
    resolver::Problem problem = problem_of(inputs, adjustments);
    std::ranges::copy(wishes, std::back_inserter(problem.constraints));
    services.expect_torch(expected_build(*this));
    const auto with = [&](const auto& policy, const auto& solve) -> std::variant<Result, Failure> {
        policy.carry_installed(problem);
        try {
            return solve(policy);
        } catch (const resolver::NoSolution& proof) {
            return failure_of(inputs, policy, proof);
        }
    };
    if (!backend) {
        return with(NoBackendPolicy(inputs, problem, guide(services)), [&](const NoBackendPolicy& policy) {
            return solve_without_backend(inputs, problem, policy, services);
        });
    }
    carry_installed_set(inputs, *backend, problem);
    substitute_demands(inputs.catalogue, backend->situation(*decision), problem);
    if (!adjustments.torch_limit.empty()) {
        problem.constraints.push_back({{.name = torch_name(), .specifier = adjustments.torch_limit},
                                       Asker::Catalogue,
                                       "the extensions are chosen for it"});
    } else if (backend->torch && *backend->torch != backend->listed.front() && inputs.goal.adaptation &&
               !inputs.asked.about(torch_name()).is_exact()) {
        problem.constraints.push_back({{.name = torch_name(), .specifier = spec::SpecifierSet::pin(*backend->torch)},
                                       Asker::Catalogue,
                                       "it is the nearest to the repository's date that can use the card",
                                       {Rank::Date, false, true}});
    }
    return with(BackendPolicy(*decision, *backend, guide(services), expected_torch(*this)),
                [&](const BackendPolicy& policy) { return solve_on_backend(*this, problem, policy, services); });
}

Demands url_dependencies(const Inputs& inputs, const resolver::Resolution& resolution) {
    Demands lines;
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        for (const spec::Requirement& requirement : package.metadata.requirements) {
            const auto has_own = [&](const spec::UserRequirement& line) {
                return line.source && name_of(line) == requirement.name;
            };
            // What is installed beside an installed release has been chosen already.
            if (!is_torch_url(inputs.catalogue, requirement) ||
                !requirement.marker.applies(inputs.environment.target.markers(), package.extras) ||
                (!package.artifact && inputs.installed().find(requirement.name)) ||
                !inputs.goal.follows_dependencies() || std::ranges::any_of(inputs.goal.requirements, has_own) ||
                std::ranges::any_of(lines, has_own)) {
                continue;
            }
            const std::string release = fmt::format("{} {}", package.name(), package.version());
            Demand& line = lines.emplace_back(spec::UserRequirement::from(requirement).value(), Asker::Package,
                                              release + " names this file");
            line.marker = {};
            line.origin.file = release;
        }
    }
    return lines;
}

} // namespace rwheel::backend
