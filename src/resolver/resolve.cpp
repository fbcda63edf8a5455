#include "resolver/resolve.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "resolver/assembly.h"
#include "resolver/explanation.h"

#include <algorithm>

namespace rwheel::resolver {
namespace {

using spec::PackageName;

struct Outcome {
    Resolution resolution;
    std::vector<Bystander> broken;
};

/// Solves as often as it takes to agree on the URLs that dependencies name; nearly always once.
class Attempts {
public:
    Attempts(const Context& context, const std::vector<Bystander>& guarded, const std::set<PackageName>* buildable)
        : context_(context), guarded_(guarded), buildable_(buildable) {}

    Outcome run() && {
        std::optional<NoSolution> first_failure;
        while (true) {
            try {
                Outcome outcome = attempt();
                if (!refuse_source([&](const PackageName& name) { return is_needless(outcome.resolution, name); })) {
                    return outcome;
                }
            } catch (const StartOver&) {
                continue;
            } catch (const NoSolution& failure) {
                first_failure = first_failure.value_or(failure);
                if (!refuse_source([&](const PackageName& name) { return failure.packages().contains(name); })) {
                    throw NoSolution(*first_failure);
                }
            }
        }
    }

private:
    Outcome attempt() {
        Projects projects(context_, learned_, buildable_);
        PythonProvider provider(projects, guarded_);
        const auto result = pubgrub::solve(provider, provider.requirements());
        if (const auto* refutation = std::get_if<pubgrub::Refutation>(&result)) {
            throw explain(provider.premises(*refutation), projects);
        }
        const auto& selection = std::get<pubgrub::Selection>(result);
        Outcome outcome{assemble(provider.chosen(selection), provider.bystander_edges(selection), projects)};
        if (context_.problem.protect_installed) {
            outcome.broken = find_broken_bystanders(outcome.resolution, projects);
        }
        return outcome;
    }

    /// Whether a package comes from a URL that only a version that was given up asked for.
    static bool is_needless(const Resolution& resolution, const PackageName& name) {
        const ResolvedPackage* package = resolution.find(name);
        return package != nullptr && std::ranges::all_of(package->edges, [](const Edge& edge) {
                   return edge.dependency.requirement.url.empty();
               });
    }

    bool refuse_source(const std::function<bool(const PackageName&)>& is_suspect) {
        const auto found =
            std::ranges::find_if(learned_.bound, [&](const auto& entry) { return is_suspect(entry.first); });
        if (found == learned_.bound.end()) {
            return false;
        }
        learned_.refused.insert(found->second.to_string());
        learned_.bound.erase(found);
        return true;
    }

    const Context& context_;
    const std::vector<Bystander>& guarded_;
    const std::set<PackageName>* buildable_;
    LearnedSources learned_;
};

/// Sparing a bystander is not worth running the build of some ancient release.
std::set<PackageName> built_from_source(const Resolution& resolution) {
    std::set<PackageName> names;
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.artifact && !package.artifact->is_wheel()) {
            names.insert(package.name());
        }
    }
    return names;
}

std::string describe_loss(const EarlierRequest& earlier, const ResolvedPackage& package) {
    const spec::VersionSet asked = earlier.requirement.specifier.to_set();
    const auto rival = std::ranges::find_if(package.edges, [&](const Edge& edge) {
        return edge.dependency.requirement.specifier.to_set().is_disjoint_from(asked);
    });
    return fmt::format("the earlier request `{}`, from {}, no longer holds: {} will be {}{}", earlier.requirement,
                       earlier.source, package.name(), package.version(),
                       rival == package.edges.end() ? "" : fmt::format(", as {}", *rival));
}

/// Tells what became of each bystander, and what sparing it has cost against `unguarded`.
void report_bystanders(const std::vector<Bystander>& guarded, const Resolution& unguarded, const Problem& problem,
                       Outcome& outcome) {
    Resolution& resolution = outcome.resolution;
    std::vector<std::string> spared;
    for (const Bystander& bystander : guarded) {
        if (const ResolvedPackage* replaced = resolution.find(bystander.name);
            replaced != nullptr && replaced->artifact && bystander.is_package()) {
            resolution.notes.push_back(fmt::format("{} changes too, as {}", bystander.name, bystander.clashes.front()));
        } else if (!base::has(outcome.broken, bystander)) {
            spared.push_back(bystander.clashes.front().to_string());
        }
    }
    for (const ResolvedPackage& package : resolution.packages) {
        const ResolvedPackage* free = unguarded.find(package.name());
        const bool was_asked_for = package.requested || std::ranges::any_of(guarded, [&](const Bystander& it) {
                                       return it.request != nullptr && it.name == package.name();
                                   });
        if (!spared.empty() && was_asked_for && free != nullptr && free->version() != package.version()) {
            const std::string cost =
                fmt::format("chose {} {} and not {}, to keep what is installed working: {}", package.name(),
                            package.version(), free->version(), base::join(spared, "; "));
            // The upgrade may be for a security fix, so `--quiet` must not hide its loss.
            if ((problem.upgrade_requested && package.requested) || problem.upgrade.contains(package.name())) {
                resolution.warnings.push_back(fmt::format("{}\n  to have it all the same, install `{}=={}`", cost,
                                                          package.name(), free->version()));
            } else {
                resolution.notes.push_back(cost);
            }
        }
    }
    for (const Bystander& bystander : outcome.broken) {
        std::ranges::copy(bystander.clashes, std::back_inserter(resolution.unmet));
        if (bystander.request != nullptr) {
            resolution.warnings.push_back(describe_loss(*bystander.request, *resolution.find(bystander.name)));
            continue;
        }
        for (const Edge& clash : bystander.clashes) {
            const PackageName& name = clash.dependency.requirement.name;
            const ResolvedPackage* changed = resolution.find(name);
            const auto staying =
                std::ranges::find(problem.installed, name, [](const InstalledPackage& it) { return it.metadata.name; });
            resolution.warnings.push_back(
                fmt::format("{}, but {} will be {}", clash, name,
                            changed != nullptr ? changed->version() : staying->metadata.version));
        }
    }
}

/// What is typed now outranks what was typed before.
bool yields_to_upgrade(const Bystander& bystander, const Problem& problem, const Resolution& resolution) {
    return bystander.request != nullptr && bystander.request->was_typed &&
           problem.typed_upgrades.contains(bystander.name) &&
           resolution.find(bystander.name)->version() > bystander.version;
}

/// Solves again until every bystander that is broken has had its guard.
Resolution spare_bystanders(const Context& context, Outcome outcome) {
    const Resolution unguarded = outcome.resolution;
    const std::set<PackageName> buildable = built_from_source(unguarded);
    // The user has taken charge of the versions, by a flag or by a lock.
    const bool is_fixed = context.problem.no_dependencies ||
                          std::ranges::all_of(context.problem.requirements,
                                              [](const Demand& demand) { return demand.requirement.is_locked; });
    std::vector<Bystander> guarded;
    while (true) {
        const std::size_t before = guarded.size();
        for (const Bystander& bystander : outcome.broken) {
            if (!yields_to_upgrade(bystander, context.problem, outcome.resolution)) {
                base::add_once(guarded, bystander);
            }
        }
        if (guarded.size() == before || is_fixed) {
            break;
        }
        outcome = Attempts(context, guarded, &buildable).run();
    }
    report_bystanders(guarded, unguarded, context.problem, outcome);
    return std::move(outcome.resolution);
}

/// A requirement that the installed version fails already has no guard.
void warn_of_needs_left_unmet(Resolution& resolution, const Context& context) {
    const std::vector<InstalledPackage>& installed = context.problem.installed;
    for (const InstalledPackage& package : installed) {
        const spec::CoreMetadata& dependent = package.metadata;
        for (const spec::Requirement& need : dependent.requirements) {
            const ResolvedPackage* next = resolution.find(need.name);
            const auto fails_it = [&](const InstalledPackage& it) {
                return it.metadata.name == need.name && !need.specifier.contains(it.metadata.version);
            };
            if (next != nullptr && next->artifact && !need.specifier.contains(next->version()) &&
                resolution.find(dependent.name) == nullptr &&
                need.marker.applies(context.target.markers(), package.extras) &&
                std::ranges::any_of(installed, fails_it)) {
                resolution.warnings.push_back(fmt::format("{} {} requires {}{}, but {} will be {}", dependent.name,
                                                          dependent.version, need.name, need.specifier, need.name,
                                                          next->version()));
            }
        }
    }
}

void insist_on_hashes(const Resolution& resolution) {
    std::vector<std::string> unhashed;
    for (const ResolvedPackage& package : resolution.packages) {
        const auto& artifact = package.artifact;
        // A hash in a URL that another package names is only that package's word.
        const bool is_users_url = std::ranges::any_of(
            package.edges, [](const Edge& edge) { return !edge.from && !edge.dependency.requirement.url.empty(); });
        const bool hashed = !artifact || (artifact->file && (!artifact->allowed_hashes.empty() ||
                                                             (is_users_url && !artifact->file->hashes.empty())));
        if (!hashed) {
            unhashed.push_back(artifact->direct ? artifact->url()
                                                : fmt::format("{}=={}", package.name(), package.version()));
        }
    }
    if (!unhashed.empty()) {
        throw base::bad_input(fmt::format("hashes are required, but none is given for {}", base::join(unhashed, ", ")),
                              "pin every package with --hash; `rwheel lock -o FILE.txt` writes such a file");
    }
}

} // namespace

Resolution resolve(const Problem& problem, const spec::Target& target, index::Client& client, SourceReader& sources,
                   const Policy& policy) {
    const Context context{problem, target, client, sources, policy};
    // A file named by a lock or a URL may lie behind an index's password, though no page of that index is read.
    for (const index::Location& location : problem.indexes.locations) {
        if (location.address().login()) {
            client.add_credentials(location);
        }
    }
    Outcome outcome = Attempts(context, {}, nullptr).run();
    Resolution resolution =
        outcome.broken.empty() ? std::move(outcome.resolution) : spare_bystanders(context, std::move(outcome));
    if (problem.protect_installed) {
        warn_of_needs_left_unmet(resolution, context);
    }
    if (problem.require_hashes) {
        insist_on_hashes(resolution);
    }
    return resolution;
}

} // namespace rwheel::resolver
