#include "ops/change/proportion.h"

#include "base/lists.h"
#include "ops/seeds.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

constexpr std::string_view script_lead = "has a script that ";
constexpr std::uint64_t most_bytes_for_script = std::uint64_t{20} << 20;

} // namespace

bool is_of_script(const env::Finding& failure) {
    return failure.in_script && !failure.use;
}

void mark_as_for_script(env::LearnedBound& bound) {
    bound.reason.insert(0, script_lead);
}

bool is_for_script(const env::LearnedBound& bound) {
    return bound.reason.starts_with(script_lead);
}

env::Names named_packages(const Installation& installation, const Solution& solution) {
    env::Names names;
    for (const env::Distribution& it : installation.place.installed.distributions) {
        // What a venv is seeded with only looks as if it had been asked for.
        if (it.is_requested() && !base::has(all_seeds, it.name().to_string())) {
            names.insert(it.name());
        }
    }
    for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
        if (package.requested) {
            names.insert(package.name());
        }
    }
    return names;
}

Scope scope_of(const env::Finding& failure, const Installation& installation, const Solution& solution) {
    if (!is_of_script(failure)) {
        return {};
    }
    Scope scope{true, named_packages(installation, solution)};
    // Sooner than that it is refused, a change may stop short where it upgrades a package, or brings the culprit.
    if (failure.ruling == env::Ruling::RollBack) {
        for (const resolver::ResolvedPackage& it : solution.resolution.packages) {
            if (it.artifact && (installation.place.installed.find(it.name()) != nullptr ||
                                std::ranges::count(failure.blame.suspects, it.name(), &env::Suspect::name) > 0)) {
                scope.spared.erase(it.name());
            }
        }
    }
    return scope;
}

bool adds_much(const Installation& installation, const Solution& from, const Solution& to) {
    const Context& context = installation.place.context;
    std::uint64_t bytes = 0;
    for (const resolver::ResolvedPackage& package : to.resolution.packages) {
        if (installation.metadata(from, package.name()) != nullptr || !package.artifact || !package.artifact->file) {
            continue;
        }
        if (context.catalogue().is_exclusive(package.name())) {
            return true;
        }
        bytes += context.client().size_of({*package.artifact->file}, true).bytes.value_or(0);
    }
    return bytes > most_bytes_for_script;
}

void excuse_mended_scripts(const env::State& before, env::Verdict& verdict) {
    for (env::Finding& finding : verdict.findings) {
        const auto mends_it = [&](const env::LearnedBound& it) {
            return it.of == finding.distribution && is_for_script(it);
        };
        if (is_of_script(finding) && std::ranges::any_of(before.bounds, mends_it)) {
            finding.ruling = env::Ruling::Warn;
        }
    }
}

} // namespace rwheel::ops
