#include "resolver/resolve.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "resolver/assembly.h"
#include "resolver/report.h"

#include <algorithm>

namespace rwheel::resolver {
namespace {

using spec::PackageName;

struct Outcome {
    Resolution resolution;
    std::vector<Guard> broken;
};

/// Solves as often as it takes to agree on the URLs that dependencies name; nearly always once.
class Attempts {
public:
    Attempts(const ResolveContext& context, const std::vector<Guard>& guarded, const std::set<PackageName>* buildable)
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
            throw provider.explained(refutation->premises());
        }
        Outcome outcome{assemble(provider, std::get<pubgrub::Selection>(result), projects)};
        if (context_.problem.protect_installed) {
            outcome.broken = find_broken(outcome.resolution, projects);
            outcome.resolution.orphans = find_orphans(outcome.resolution, context_);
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

    const ResolveContext& context_;
    const std::vector<Guard>& guarded_;
    const std::set<PackageName>* buildable_;
    LearnedSources learned_;
};

/// Keeping what is installed is not worth running the build of some ancient release.
std::set<PackageName> built_from_source(const Resolution& resolution) {
    std::set<PackageName> names;
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.artifact && !package.artifact->is_wheel()) {
            names.insert(package.name());
        }
    }
    return names;
}

/// Solves again until all that has a part in a conflict, and may give way, has had its guard.
class Guarding {
public:
    explicit Guarding(const ResolveContext& context) : context_(context), problem_(context.problem) {}

    Resolution run() && {
        while (true) {
            try {
                Outcome outcome = Attempts(context_, guards_, unguarded_ ? &buildable_ : nullptr).run();
                if (!guard_what_is_in_the_way(outcome)) {
                    report(guards_, outcome.broken, unguarded_ ? *unguarded_ : Resolution(), context_,
                           outcome.resolution);
                    return std::move(outcome.resolution);
                }
            } catch (const NoSolution& proof) {
                if (!guard_dependencies(proof.edges(), Rank::Must)) {
                    throw;
                }
            }
        }
    }

private:
    /// Each of these returns whether it has added a guard. This one is for those among `edges` that rank below `rank`.
    bool guard_dependencies(const std::vector<Edge>& edges, Rank rank) {
        const std::size_t before = guards_.size();
        for (const Edge& edge : edges) {
            if (edge.from && edge.rank() < rank) {
                base::add_once(guards_,
                               {Guard::Kind::Dependency, edge.name(), edge.dependency.strength, {edge}, edge.from});
            }
        }
        return guards_.size() > before;
    }

    bool guard_what_is_in_the_way(const Outcome& outcome) {
        const Resolution& resolution = outcome.resolution;
        const std::size_t before = guards_.size();
        for (const Concession& concession : resolution.concessions) {
            guard_dependencies(concession.proof.edges(), concession.edge.rank());
        }
        // The user has taken charge of the versions, by a flag or by a lock.
        const bool is_fixed =
            problem_.no_dependencies || std::ranges::all_of(problem_.requirements, &Demand::is_locked);
        if (guards_.size() > before || is_fixed) {
            return guards_.size() > before;
        }
        for (const Guard& broken : outcome.broken) {
            if (!binds(broken, resolution)) {
                continue;
            }
            for (const Edge& clash : base::has(guards_, broken) ? broken.clashes : std::vector<Edge>()) {
                if (const ResolvedPackage* package = resolution.find(clash.name())) {
                    guard_dependencies(package->edges, Rank::Overruled);
                }
            }
            base::add_once(guards_, broken);
        }
        if (guards_.size() > before && !unguarded_) {
            unguarded_ = resolution;
            buildable_ = built_from_source(resolution);
        }
        return guards_.size() > before;
    }

    /// What is typed now outranks what was typed before, and nobody is going to miss an orphan.
    [[nodiscard]] bool binds(const Guard& broken, const Resolution& resolution) const {
        if (broken.request == nullptr) {
            return !resolution.orphans.contains(broken.name);
        }
        return !broken.request->origin.file.empty() || !problem_.typed_upgrades.contains(broken.name) ||
               resolution.find(broken.name)->version() <= broken.version;
    }

    const ResolveContext& context_;
    const Problem& problem_;
    std::vector<Guard> guards_;
    /// What it would have been with no care for what is installed.
    std::optional<Resolution> unguarded_;
    std::set<PackageName> buildable_;
};

void insist_on_hashes(const Resolution& resolution) {
    std::vector<std::string> unhashed;
    std::vector<std::string> culprits;
    for (const ResolvedPackage& package : resolution.packages) {
        const auto& artifact = package.artifact;
        // A hash in a URL that another package names is only that package's word.
        const bool is_users_url = std::ranges::any_of(
            package.edges, [](const Edge& edge) { return !edge.from && !edge.dependency.requirement.url.empty(); });
        const bool hashed = !artifact || (artifact->file && (!artifact->allowed_hashes.empty() ||
                                                             (is_users_url && !artifact->file->hashes.empty())));
        if (!hashed) {
            culprits.push_back(package.name().to_string());
            unhashed.push_back(artifact->direct ? artifact->url()
                                                : fmt::format("{}=={}", package.name(), package.version()));
        }
    }
    if (!unhashed.empty()) {
        base::Error error =
            base::bad_input(fmt::format("hashes are required, but none is given for {}", base::join(unhashed, ", ")),
                            "pin every package with --hash; `rwheel lock -o FILE.txt` writes such a file");
        error.culprits = std::move(culprits);
        throw error;
    }
}

} // namespace

Resolution resolve(const Problem& problem, const spec::Target& target, index::Client& client, SourceReader& sources,
                   const Policy& policy) {
    const ResolveContext context{problem, target, client, sources, policy};
    // A file named by a lock or a URL may lie behind an index's password, though no page of that index is read.
    for (const index::Location& location : problem.indexes.locations) {
        if (location.address().login()) {
            client.add_credentials(location);
        }
    }
    Resolution resolution = Guarding(context).run();
    if (problem.require_hashes) {
        insist_on_hashes(resolution);
    }
    return resolution;
}

} // namespace rwheel::resolver
