#include "ops/change/as_before.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/python/discovery.h"
#include "env/transaction/python_switch.h"
#include "ops/change/commit.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Each package ranks above those whose files it has overwritten.
std::map<spec::PackageName, int> ranks_by_overwriting(const env::Installed& installed) {
    std::map<std::string, std::map<spec::PackageName, std::string>> claims;
    for (const env::Distribution& it : installed.distributions) {
        for (const wheel::RecordEntry& row : it.files()) {
            if (!row.hash.empty()) {
                claims[row.path].emplace(it.name(), row.hash);
            }
        }
    }
    std::set<std::pair<spec::PackageName, spec::PackageName>> wins;
    for (const auto& [path, hashes] : claims) {
        const base::Path file = installed.find(hashes.begin()->first)->site() / base::to_path(path);
        const std::string present =
            hashes.size() > 1 && base::is_file(file) ? wheel::record_hash(base::hash_file(file)) : "";
        for (const auto& [winner, own] : hashes) {
            for (const auto& [loser, other] : hashes) {
                if (own == present && other != present) {
                    wins.emplace(winner, loser);
                }
            }
        }
    }
    std::map<spec::PackageName, int> ranks;
    for (std::size_t round = 0; round < wins.size(); ++round) {
        for (const auto& [winner, loser] : wins) {
            ranks[winner] = std::max(ranks[winner], ranks[loser] + 1);
        }
    }
    return ranks;
}

std::optional<FormerVenv> parked_venv(const env::Environment& environment) {
    const base::Path folder = env::python_switch::parked_folder(environment.root());
    return base::is_directory(folder) ? std::optional(FormerVenv::read(folder, environment.interpreter)) : std::nullopt;
}

/// Nothing if that cannot be tried, as when its Python is gone.
std::optional<bool> fails_in(const FormerVenv& former, const LockedEnvironment& place, const env::Finding& now) try {
    const auto python = env::python_in(former.environment.root());
    if (!python) {
        return std::nullopt;
    }
    const auto environment = env::Environment::of(env::Interpreter::query(*python, place.context.cache()));
    if (env::Installed::scan(environment).find(now.distribution) == nullptr) {
        return std::nullopt;
    }
    ChangeOptions options = place.options;
    options.forbids_bytecode = true;
    const auto then = verifier_for(place.context, environment, former.state, options, {}, base::system_temp_directory())
                          .try_import(now.distribution);
    return then && (now.in_script || !then->in_script);
} catch (const base::Error&) {
    base::throw_if_interrupted();
    return std::nullopt;
}

} // namespace

env::Names variants_in_force(const FormerVenv& former, const catalogue::Catalogue& catalogue) {
    env::Names names;
    for (const catalogue::VariantGroup& group : catalogue.variant_groups) {
        env::Installed rivals;
        for (const env::Distribution& it : former.installed.distributions) {
            // Those of a torch follow its build.
            if (!it.satisfied_by && !catalogue.is_exclusive(it.name()) && !catalogue.is_support(it.name()) &&
                std::ranges::count(group.members, it.name(), &catalogue::Variant::name) > 0) {
                rivals.distributions.push_back(it);
            }
        }
        auto ranks = ranks_by_overwriting(rivals);
        int top = 0;
        for (const auto& [name, rank] : ranks) {
            top = std::max(top, rank);
        }
        for (const env::Distribution& it : rivals.distributions) {
            if (ranks[it.name()] == top) {
                names.insert(it.name());
            }
        }
    }
    return names;
}

void order_as_before_switch(const env::Environment& environment,
                            std::vector<const resolver::ResolvedPackage*>& packages) {
    if (const auto former = parked_venv(environment)) {
        auto ranks = ranks_by_overwriting(former->installed);
        std::ranges::stable_sort(packages, {}, [&](const resolver::ResolvedPackage* it) { return ranks[it->name()]; });
    }
}

void excuse_broken_before_switch(const LockedEnvironment& place, env::Verdict& verdict) {
    const auto former = verdict.findings.empty() ? std::nullopt : parked_venv(place.environment);
    if (!former) {
        return;
    }
    for (env::Finding& finding : verdict.findings) {
        const env::Distribution* old = former->installed.find(finding.distribution);
        if (old == nullptr || finding.kind != env::Check::Kind::Import || finding.use) {
            continue;
        }
        const env::Provenance* last = former->state.provenance_of(old->name(), old->version());
        const bool had_failed =
            last != nullptr && last->verification.starts_with(fmt::format("{} {} ", old->name(), old->version()));
        const auto failed = fails_in(*former, place, finding);
        if (failed.value_or(had_failed)) {
            finding.before = env::Circumstances::Before::WasBroken;
            finding.ruling = env::Ruling::Warn;
        } else if (failed && !finding.in_script) {
            finding.before = env::Circumstances::Before::Worked;
            finding.ruling = env::Ruling::RollBack;
        }
    }
}

} // namespace rwheel::ops
