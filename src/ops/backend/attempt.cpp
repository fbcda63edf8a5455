#include "ops/backend/attempt.h"

#include "ops/backend/hoisting.h"
#include "ops/backend/leftovers.h"
#include "ops/backend/names.h"
#include "ops/backend/policy.h"
#include "ops/backend/rocm_package.h"
#include "ops/backend/slots.h"
#include "ops/backend/substitutes.h"

namespace rwheel::ops::backend {
namespace {

struct BackendNeeded {};

/// Stops a resolution as soon as it looks for something that the backend has a say in.
class Scout : public resolver::Policy {
public:
    explicit Scout(const Job& job) : job_(job) {}

    [[nodiscard]] std::vector<resolver::Indexes> indexes_for(const spec::PackageName& name,
                                                             const resolver::Indexes& /*users*/) const override {
        if (is_steered(job_.catalogue, name)) {
            throw BackendNeeded{};
        }
        return ordinary_indexes(job_, name, {});
    }

    [[nodiscard]] std::optional<std::string> amend(const spec::CoreMetadata& metadata,
                                                   std::vector<resolver::Dependency>& dependencies) const override {
        hoist_urls(job_, metadata, dependencies);
        return std::nullopt;
    }

private:
    const Job& job_;
};

/// A marker satisfies requirements only as long as its filler is there.
bool is_void_marker(const Job& job, const env::Distribution& distribution) {
    const auto& filler = distribution.satisfied_by;
    return filler && (!job.around.installed.find(*filler) ||
                      (job.request.exact && !job.wishes.about(*filler).required && !job.is_held(*filler)));
}

resolver::Problem plain_problem(const Job& job) {
    const Request& request = job.request;
    resolver::Problem problem{.constraints = job.around.constraints,
                              .overrides = request.overrides,
                              .exclusions = job.around.exclusions,
                              .protect_installed = !request.exact,
                              .preferences = job.around.preferences,
                              .upgrade = request.upgrade,
                              .upgrade_requested = request.upgrade_requested,
                              .reinstall = request.reinstall,
                              .indexes = job.wishes.users,
                              .formats = allowing_rocm(request.wanted.formats),
                              .prefer_binary = request.wanted.prefer_binary,
                              .prereleases = request.wanted.prereleases,
                              .no_dependencies = !request.dependencies,
                              .require_hashes = request.wanted.require_hashes,
                              .exclude_newer = request.exclude_newer};
    for (const spec::UserRequirement& line : request.wanted.requirements) {
        problem.requirements.push_back({line});
    }
    for (const spec::UserRequirement& line : request.wanted.constraints) {
        problem.constraints.push_back({line});
    }
    for (const env::Distribution& distribution : job.around.installed.distributions) {
        if (!is_void_marker(job, distribution)) {
            problem.installed.push_back({distribution.metadata, distribution.direct_url});
        }
        if (job.is_held(distribution.name())) {
            // What is not required would go, with all that it needs.
            auto& demands = request.exact && !distribution.satisfied_by ? problem.requirements : problem.constraints;
            demands.push_back(
                {{.name = distribution.name(), .specifier = spec::SpecifierSet::pin(distribution.version())},
                 "it is held; `rwheel unhold` releases it"});
        }
    }
    return problem;
}

/// The installed members of the set move with torch, so that none is left behind built for another.
void carry_installed_set(const Job& job, const Backend& backend, resolver::Problem& problem) {
    const bool carries = job.current.torch && job.request.follows_dependencies() && !job.request.exact;
    for (const env::Distribution& distribution : job.around.installed.distributions) {
        const spec::PackageName& name = distribution.name();
        const bool is_paired = job.catalogue.is_paired(name);
        const bool follows = job.catalogue.is_built_with_torch(name) || (is_paired && job.upgrades_torch());
        if (carries && follows && !job.wishes.about(name).required) {
            problem.requirements.push_back(
                {{.name = name}, "it is installed, and must match the rest of the torch set"});
        }
        if (carries && is_paired && job.upgrades_torch() && !job.is_held(name)) {
            problem.upgrade.names.insert(name);
        }
    }
    if (backend.keeps_torch) {
        problem.constraints.push_back(
            {{.name = torch_name(), .specifier = spec::SpecifierSet::pin(*backend.torch)}, "it is installed"});
    }
    if (backend.is_current) {
        return;
    }
    // Families publish different files under one version, so nothing of another backend can stay.
    std::erase_if(problem.installed, [&](const resolver::InstalledPackage& package) {
        const spec::PackageName& name = package.metadata.name;
        const auto& filler = job.around.installed.find(name)->satisfied_by;
        return job.current.torch && job.catalogue.is_exclusive(filler.value_or(name)) && !job.is_held(name);
    });
}

void add_messages(const SlotOutcome& outcome, resolver::Resolution& resolution) {
    resolution.notes.insert(resolution.notes.end(), outcome.notes.begin(), outcome.notes.end());
    resolution.warnings.insert(resolution.warnings.end(), outcome.warnings.begin(), outcome.warnings.end());
}

/// Resolves and settles the slots, a second time if their fillers then need to change.
template <typename Resolve>
Solution with_slots_settled(const Job& job, resolver::Problem problem, const Resolve& resolve) {
    const auto once = [&] {
        auto [solution, situation] = resolve(problem);
        SlotOutcome outcome = settle_slots(job, situation, solution);
        add_messages(outcome, solution.resolution);
        return std::pair(std::move(solution), std::move(outcome));
    };
    auto [solution, outcome] = once();
    if (!outcome.damaged.empty()) {
        for (const spec::PackageName& filler : outcome.damaged) {
            problem.reinstall.names.insert(filler);
            problem.preferences.insert_or_assign(filler, job.around.installed.find(filler)->version());
            problem.requirements.push_back({{.name = filler}, "another package has overwritten its files"});
        }
        std::tie(solution, outcome) = once();
    }
    if (outcome.demands.empty()) {
        return std::move(solution);
    }
    std::ranges::move(outcome.demands, std::back_inserter(problem.requirements));
    try {
        return once().first;
    } catch (const resolver::NoSolution&) {
        return std::move(solution);
    }
}

} // namespace

std::optional<Success> attempt_without_backend(const Job& job, resolver::SourceReader& sources) {
    const gpu::Situation situation = installed_situation(job);
    const auto resolve = [&](const resolver::Problem& problem) {
        Solution solution{.resolution =
                              resolver::resolve(problem, job.around.target, job.context.client(), sources, Scout(job)),
                          .backend = job.around.state.backend,
                          .runtime = situation.runtime,
                          .architectures = situation.targets};
        // What is named by URL is never looked for.
        for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
            if (package.artifact && job.catalogue.is_exclusive(package.name())) {
                throw BackendNeeded{};
            }
        }
        return std::pair(std::move(solution), situation);
    };
    try {
        return Success{with_slots_settled(job, plain_problem(job), resolve)};
    } catch (const BackendNeeded&) {
        return std::nullopt;
    }
}

Success attempt(const Job& job, const Choice& choice, const Backend& backend, resolver::SourceReader& sources) {
    resolver::Problem first = plain_problem(job);
    carry_installed_set(job, backend, first);
    substitute_demands(job.catalogue, backend.situation(job), first);
    const BackendPolicy policy(job, choice, backend);
    RocmReader reader(job, backend.targets, backend.index ? backend.index->family : "", sources);

    const auto resolve = [&](const resolver::Problem& problem) {
        Solution solution{.resolution =
                              resolver::resolve(problem, job.around.target, job.context.client(), reader, policy)};
        const resolver::ResolvedPackage* torch = solution.resolution.find(torch_name());
        const gpu::Situation situation = backend.situation(job, torch ? std::optional(torch->version()) : std::nullopt);
        solution.runtime = torch ? situation.runtime : job.current.runtime();
        solution.architectures = choice.hardware.targets;
        solution.backend_changed = torch && job.current.torch && !backend.is_current;
        solution.remove = leftovers(job, solution.resolution, solution.backend_changed);
        solution.repacked = reader.wheels_for(solution.resolution);
        return std::pair(std::move(solution), situation);
    };
    return {with_slots_settled(job, std::move(first), resolve), backend};
}

} // namespace rwheel::ops::backend
