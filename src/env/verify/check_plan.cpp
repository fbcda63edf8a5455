#include "env/verify/check_plan.h"

#include "base/lists.h"
#include "env/verify/modules.h"
#include "gpu/mask.h"

#include <algorithm>
#include <array>

namespace rwheel::env {

const spec::PackageName& torch_name() {
    static const spec::PackageName name = spec::PackageName::parse("torch").value();
    return name;
}

Names names_in(const Installed& installed) {
    Names names;
    std::ranges::transform(installed.distributions, std::inserter(names, names.end()), &Distribution::name);
    return names;
}

bool CheckPlanner::uses_any(const Distribution& distribution, const Names& names) const {
    const auto is_named = [&](const spec::PackageName& name) { return names.contains(name); };
    const auto is_needed = [&](const spec::Requirement& requirement) {
        return is_named(requirement.name) && requirement.marker.evaluate(target_.markers());
    };
    const catalogue::ImportProbe* probe = catalogue_.probe_for(distribution.name());
    return std::ranges::any_of(distribution.metadata.requirements, is_needed) ||
           (distribution.satisfied_by && is_named(*distribution.satisfied_by)) ||
           (probe != nullptr && std::ranges::any_of(probe->imports_when_present, is_named));
}

Names CheckPlanner::with_dependents(Names names) const {
    for (std::size_t known = 0; known != names.size();) {
        known = names.size();
        for (const Distribution& distribution : installed_.distributions) {
            if (!names.contains(distribution.name()) && uses_any(distribution, names)) {
                names.insert(distribution.name());
            }
        }
    }
    return names;
}

Names CheckPlanner::importers(const std::set<std::string>& modules, const Names& known, ImportDepth depth) const {
    std::vector<const Distribution*> candidates;
    for (const Distribution& distribution : installed_.distributions) {
        if (!distribution.inherited && !known.contains(distribution.name())) {
            candidates.push_back(&distribution);
        }
    }
    Names names;
    for (const Distribution* importer : importers_of(modules, candidates, depth)) {
        names.insert(importer->name());
    }
    return names;
}

void CheckPlanner::add_scripts(const Distribution& distribution, Check& check) const {
    check.script_modules = script_modules(distribution);
    constexpr std::array for_developers{"dev",  "develop", "development", "doc",  "docs",
                                        "lint", "test",    "testing",     "tests"};
    const auto is_for_users = [&](const spec::PackageName& extra) {
        return !base::has(for_developers, extra.to_string());
    };
    Names of_extras;
    for (const spec::Requirement& requirement : distribution.metadata.requirements) {
        if (std::ranges::any_of(requirement.marker.extras_named(), is_for_users) &&
            installed_.find(requirement.name) == nullptr) {
            of_extras.insert(requirement.name);
        }
    }
    check.lacks_extra = !of_extras.empty();
    for (const catalogue::Provider& provider : catalogue_.providers) {
        if (!check.script_modules.empty() && !of_extras.contains(provider.requirement.name)) {
            check.expected_modules.push_back(provider.module);
        }
    }
}

std::vector<Check> CheckPlanner::import_checks(const Names& names) const {
    const Names with_torch = installed_.find(torch_name()) != nullptr ? with_dependents({torch_name()}) : Names{};
    const auto is_installed = [&](const spec::PackageName& name) { return installed_.find(name) != nullptr; };
    std::vector<Check> checks;
    for (const Distribution& distribution : installed_.distributions) {
        const spec::PackageName& name = distribution.name();
        if (!names.contains(name) || distribution.inherited) {
            continue;
        }
        Check check{.distribution = name,
                    .modules = importable_modules(distribution),
                    .loads_torch = with_torch.contains(name)};
        const catalogue::ImportProbe* probe = catalogue_.probe_for(name);
        if (probe != nullptr) {
            check.awaited = probe->needs;
            check.statements = std::ranges::all_of(probe->needs, is_installed) ? probe->statements : check.statements;
        }
        if (distribution.is_requested() && !catalogue_.is_exclusive(name)) {
            add_scripts(distribution, check);
        }
        if (!check.modules.empty() || !check.script_modules.empty()) {
            checks.push_back(std::move(check));
        }
    }
    return checks;
}

std::vector<Check> CheckPlanner::gpu_checks(const GpuTarget& gpu, Check::Kind last) const {
    const catalogue::Runtime runtime = gpu.build.runtime;
    if (runtime == catalogue::Runtime::Cpu || installed_.find(torch_name()) == nullptr) {
        return {};
    }
    // torch reaches AMD's GPUs under the name `cuda` too.
    const std::string device(
        catalogue::runtime_key(runtime == catalogue::Runtime::Rocm ? catalogue::Runtime::Cuda : runtime));
    std::vector<Check> checks;
    using enum Check::Kind;
    for (const Check::Kind kind : {Devices, Kernels, Convolution, Attention, BatchNorm}) {
        checks.push_back({.kind = kind,
                          .distribution = torch_name(),
                          .device = device,
                          .targets = gpu::preferred_targets(catalogue_, gpu.build.targets),
                          .targets_are_present = gpu.is_present,
                          .loads_torch = true});
    }
    std::erase_if(checks, [&](const Check& check) { return check.kind > last; });
    return checks;
}

} // namespace rwheel::env
