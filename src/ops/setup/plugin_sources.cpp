#include "ops/setup/plugin_sources.h"

#include "backend/relax.h"
#include "backend/solve/policy.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/url_text.h"
#include "index/files/hash_check.h"
#include "ops/build/source_builder.h"
#include "ops/records/choice_record.h"
#include "ops/records/index_pins.h"
#include "resolver/lookup.h"
#include "resolver/resolve.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// A file that an index has supplied, or is to.
struct Supplied {
    std::string index;
    std::string filename;
    std::optional<spec::FileHash> sha256;

    static std::optional<Supplied> of(const resolver::Artifact& artifact) {
        if (artifact.direct) {
            return std::nullopt;
        }
        return Supplied{artifact.file->index, artifact.file->filename, spec::find_sha256(artifact.file->hashes)};
    }

    /// Nothing for what another tool installed.
    static std::optional<Supplied> of(const spec::PackageName& name, const LockedEnvironment& place) {
        const env::Distribution* it = place.installed.find(name);
        const ChoiceRecord choice =
            it != nullptr && it->installer() == env::installer_name ? choice_of(*it, place.state) : ChoiceRecord();
        if (choice.index.empty()) {
            return std::nullopt;
        }
        Supplied file{choice.index, base::url_filename(choice.url)};
        // Of a source archive, only the wheel that was built has its hash recorded.
        if (const std::string& sha256 = place.state.provenance_of(name, it->version())->sha256;
            spec::is_wheel_name(file.filename) && !sha256.empty()) {
            file.sha256 = {"sha256", sha256};
        }
        return file;
    }

    /// So it is in a mirror of its index.
    [[nodiscard]] bool is_in(const resolver::Lookup& lookup) const {
        const auto is_it = [&](const index::File* it) {
            return base::redacted(it->index) == base::redacted(index) ||
                   (sha256 ? base::has(it->hashes, *sha256) : it->filename == filename);
        };
        return std::ranges::any_of(
            lookup.releases, [&](const resolver::ListedRelease& it) { return std::ranges::any_of(it.files(), is_it); });
    }
};

/// With the installed packages that they need, under any extra.
env::Names with_needs(env::Names names, const env::Installed& installed) {
    for (std::vector<spec::PackageName> open(names.begin(), names.end()); !open.empty();) {
        const env::Distribution* it = installed.find(open.back());
        open.pop_back();
        for (const spec::Requirement& need :
             it != nullptr ? it->metadata.requirements.items() : std::vector<spec::Requirement>()) {
            if (installed.find(need.name) != nullptr && names.insert(need.name).second) {
                open.push_back(need.name);
            }
        }
    }
    return names;
}

/// One plug-in's lines, solved apart from the packages that others need.
class OwnPackages final : public resolver::Policy {
public:
    OwnPackages(const LockedEnvironment& place, OwnSources& sources, resolver::Resolution& others, Needs& needs)
        : place_(place), catalogue_(place.context.catalogue()), sources_(sources), others_(others), needs_(needs),
          target_(needs.request.options.target_from(place.environment.interpreter.target)),
          builder_(place.context, place.environment.interpreter, needs.request) {
        std::ranges::copy_if(needs.optional, std::back_inserter(lines_), [&](const Line& it) {
            return it.origin.file == sources.file && it.marker.evaluate(target_.markers());
        });
        shared_ = names_of_others();
        tiers_ = {sources.indexes};
        if (!sources.are_only) {
            tiers_.push_back(needs.request.options.indexes());
        }
    }

    void follow() {
        for (const index::Location& it : sources_.indexes.locations) {
            place_.context.client().add_credentials(it);
        }
        Goal own = needs_.request.goal;
        own.requirements.clear();
        std::ranges::copy(own_constraints(), std::back_inserter(own.constraints));
        for (const Line& line : lines_) {
            if (line.name && is_shared(*line.name)) {
                if (const auto error = line.source ? std::nullopt : clash_over(*line.name, true)) {
                    needs_.leave_out(line, *error);
                }
            } else {
                own.requirements.push_back({line, Asker::User, "", {Rank::Plugin, may_loosen(line), true}});
            }
        }
        // What is chosen here is then fixed, so it should suit the plug-ins that will share it.
        for (const Line& line : needs_.optional) {
            if (line.origin.file != sources_.file && line.name && !line.specifier.empty() && !is_shared(*line.name)) {
                own.constraints.push_back({{.name = line.name, .specifier = line.specifier, .marker = line.marker},
                                           Asker::Doctor,
                                           needs_.owner_of(line.origin) + " asks for that",
                                           {Rank::Earlier, false, true}});
            }
        }
        solution_ = backend::relax(
                        own, [](const Demand&) { return false; }, std::bind_front(&OwnPackages::solve, this))
                        .resolution;
        for (const resolver::Concession& it : solution_.concessions) {
            if (it.proof.kind() == base::ErrorKind::Deferred) {
                throw base::Error(it.proof);
            }
            // Whether a line may lose its limits is decided, and told, with all the others.
            if (it.edge.is_users() && !it.is_loosened) {
                needs_.leave_out(*backend::demand_of(it, own), it.proof);
            }
        }
        std::ranges::for_each(solution_.packages, [&](const resolver::ResolvedPackage& it) { tie(it); });
        std::ranges::copy(own_constraints(), std::back_inserter(needs_.request.goal.constraints));
        std::ranges::move(solution_.packages, std::back_inserter(others_.packages));
        std::ranges::sort(others_.packages, {}, &resolver::ResolvedPackage::name);
    }

    [[nodiscard]] std::vector<resolver::Indexes> indexes_for(const spec::PackageName& /*name*/,
                                                             const resolver::Indexes& /*users*/) const override {
        return tiers_;
    }

    [[nodiscard]] std::optional<std::string> objection(const spec::PackageName& name, const spec::Version& /*version*/,
                                                       const index::File* file) const override {
        return file == nullptr && is_impostor(name) ? std::optional("is installed from another index") : std::nullopt;
    }

    [[nodiscard]] std::optional<std::string> amend(const spec::CoreMetadata& /*metadata*/,
                                                   std::vector<resolver::Dependency>& dependencies) const override {
        for (const resolver::Dependency& it : dependencies) {
            const resolver::ResolvedPackage* shared = others_.find(it.requirement.name);
            if (shared == nullptr || !it.requirement.marker.evaluate(target_.markers())) {
                continue;
            }
            for (const resolver::Edge& edge : shared->edges) {
                if (!edge.from && !catalogue_.is_exclusive(shared->name()) &&
                    edge.dependency.requirement.specifier.to_set().is_disjoint_from(
                        it.requirement.specifier.to_set())) {
                    return fmt::format("requires {}, while {}", it.requirement, edge);
                }
            }
        }
        std::erase_if(dependencies, [&](const resolver::Dependency& it) { return is_shared(it.requirement.name); });
        return std::nullopt;
    }

private:
    using Line = spec::UserRequirement;

    /// All that is needed or installed, but for what is there for this plug-in alone.
    [[nodiscard]] env::Names names_of_others() const {
        const env::Installed& installed = place_.installed;
        env::Names own;
        for (const Line& line : lines_) {
            if (line.name) {
                own.insert(*line.name);
            }
        }
        own = with_needs(std::move(own), installed);
        std::vector<env::Use> uses = needs_.uses;
        std::erase_if(uses, [&](const env::Use& it) { return it.user == sources_.plugin; });
        env::Names names = env::used_distributions(installed, uses);
        for (const env::Distribution& it : installed.distributions) {
            if (!own.contains(it.name())) {
                names.insert(it.name());
            }
        }
        for (const auto& [name, requests] : place_.state.requested) {
            // A launcher may have installed this plug-in's lines one by one, in its folder.
            const auto is_of_other = [&](const env::UserRequest& it) {
                const auto alike = std::ranges::find(needs_.own_sources, it.owner, &OwnSources::file);
                return alike != needs_.own_sources.end()
                           ? alike->indexes.locations != sources_.indexes.locations
                           : !base::is_within(base::to_path(it.owner), base::to_path(sources_.file).parent_path());
            };
            if (std::ranges::any_of(requests, is_of_other)) {
                names.insert(name);
            }
        }
        for (const resolver::ResolvedPackage& it : others_.packages) {
            names.insert(it.name());
        }
        return with_needs(std::move(names), installed);
    }

    [[nodiscard]] bool is_shared(const spec::PackageName& name) const {
        return shared_.contains(name) || catalogue_.is_exclusive(name);
    }

    [[nodiscard]] resolver::Lookup on_own_indexes(const spec::PackageName& name) const {
        return resolver::look_up(name, {sources_.indexes}, place_.context.client());
    }

    [[nodiscard]] bool is_impostor(const spec::PackageName& name) const {
        const auto installed = Supplied::of(name, place_);
        const resolver::Lookup own = installed ? on_own_indexes(name) : resolver::Lookup();
        return !own.releases.empty() && !installed->is_in(own);
    }

    [[nodiscard]] std::vector<Line> own_constraints() const {
        std::vector<Line> constraints = sources_.constraints;
        std::erase_if(constraints, [&](const Line& it) { return !it.name || is_shared(*it.name); });
        return constraints;
    }

    /// Many indexes keep a few releases of what their own packages need.
    [[nodiscard]] bool is_copied(const spec::PackageName& name, const resolver::Lookup& own) const {
        const resolver::Lookup usual =
            resolver::look_up(name, {needs_.request.options.indexes()}, place_.context.client());
        const auto is_copy = [&](const index::File* it) {
            return Supplied{it->index, it->filename, spec::find_sha256(it->hashes)}.is_in(usual);
        };
        return std::ranges::any_of(
            own.releases, [&](const resolver::ListedRelease& it) { return std::ranges::any_of(it.files(), is_copy); });
    }

    /// Why the package that others have under this name is not the one that the plug-in means.
    std::optional<base::Error> clash_over(const spec::PackageName& name, bool is_listed) {
        const bool is_tied = needs_.request.goal.own_indexes.contains(name);
        const resolver::ResolvedPackage* coming = others_.find(name);
        const bool arrives = coming != nullptr && coming->artifact;
        const auto theirs = arrives ? Supplied::of(*coming->artifact) : Supplied::of(name, place_);
        if (catalogue_.is_exclusive(name)) {
            return std::nullopt;
        }
        if (!theirs && !arrives && !is_tied && !sources_.indexes.locations.empty()) {
            sources_.of_unknown_origin.insert(name);
            // A source archive would have been run before its hash is compared.
            needs_.request.options.formats.only_binary(name.to_string());
        }
        const bool is_meant = is_listed || is_tied;
        if (!theirs || (!is_meant && is_placed_by_catalogue(catalogue_, name))) {
            return std::nullopt;
        }
        const resolver::Lookup meant =
            is_tied ? resolver::look_up(name, tiers_, place_.context.client()) : on_own_indexes(name);
        if (meant.error) {
            return arrives && (is_tied || sources_.are_only) ? meant.error : std::nullopt;
        }
        if ((meant.releases.empty() && !is_tied) || theirs->is_in(meant) || (!is_meant && is_copied(name, meant))) {
            return std::nullopt;
        }
        const std::string clash =
            fmt::format("others here have a different {}, from {}", name, base::redacted(theirs->index));
        if (is_tied || sources_.are_only) {
            return base::not_found(clash);
        }
        // Its file allows the usual index too.
        const std::string text = fmt::format("{} names an index that has {}, but {}", sources_.plugin, name, clash);
        if (std::ranges::count(needs_.findings, text, &DoctorFinding::text) == 0) {
            needs_.findings.push_back(
                {"conflict", DoctorFinding::Severity::Advice, text,
                 fmt::format("it gets theirs; if it misbehaves, update or disable {}", sources_.plugin),
                 sources_.plugin});
        }
        return std::nullopt;
    }

    Solution solve(const Goal& goal) try {
        const Options& options = needs_.request.options;
        resolver::Problem problem{static_cast<const resolver::Goal&>(goal),
                                  static_cast<const resolver::Options&>(options)};
        for (const env::Distribution& it : place_.installed.distributions) {
            problem.installed.push_back({it.metadata, it.direct_url});
        }
        problem.protect_installed = false;
        problem.indexes = sources_.indexes;
        problem.formats = options.formats;
        problem.prereleases = options.prereleases;
        problem.require_hashes = sources_.require_hashes;
        Solution solution{resolver::resolve(problem, target_, place_.context.client(), builder_, *this)};
        for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
            for (const spec::Requirement& need : package.metadata.requirements) {
                const bool is_taken = is_shared(need.name) && need.marker.applies(target_.markers(), package.extras);
                if (auto error = is_taken ? clash_over(need.name, false) : std::nullopt) {
                    error->culprits = {package.name().to_string()};
                    throw base::Error(*error);
                }
            }
        }
        return solution;
    } catch (const base::Error& error) {
        if (error.kind() != base::ErrorKind::Network) {
            throw;
        }
        // Only this plug-in goes without its own index.
        base::Error own = base::not_found(error.message(), error.hint());
        own.culprits = error.culprits;
        throw base::Error(own);
    }

    /// Nothing if it comes from a URL or from the usual indexes.
    [[nodiscard]] std::optional<index::Location> index_of(const resolver::ResolvedPackage& package) const {
        const std::vector<index::Location>& own = sources_.indexes.locations;
        if (package.artifact) {
            return package.index && base::has(own, *package.index) ? package.index : std::nullopt;
        }
        if (own.empty() || place_.installed.find(package.name())->direct_url) {
            return std::nullopt;
        }
        // It stays as it is, unless a cure fetches it again.
        const resolver::Lookup lookup = on_own_indexes(package.name());
        if (!lookup.releases.empty()) {
            return *std::ranges::find(own, lookup.releases.front().files().front()->index, &index::Location::url);
        }
        return lookup.error || sources_.are_only ? std::optional(own.back()) : std::nullopt;
    }

    void tie(const resolver::ResolvedPackage& package) {
        const spec::PackageName& name = package.name();
        const auto index = index_of(package);
        if (!index) {
            return;
        }
        Request& request = needs_.request;
        request.goal.own_indexes.insert_or_assign(name, *index);
        // The version of an extension depends on torch's, which is not known here.
        if (!backend::is_steered(catalogue_, name)) {
            request.goal.constraints.push_back(
                {{.name = name, .specifier = spec::SpecifierSet::pin(package.version()), .origin = {sources_.file}},
                 Asker::User});
        }
        if (is_impostor(name)) {
            request.goal.reinstall.names.insert(name);
            needs_.findings.push_back({"unmet-requirement", DoctorFinding::Severity::Fixable,
                                       fmt::format("{} needs {} from {}, and has one from {}", sources_.plugin, name,
                                                   *index, base::redacted(Supplied::of(name, place_)->index)),
                                       "", sources_.plugin});
        }
    }

    const LockedEnvironment& place_;
    const catalogue::Catalogue& catalogue_;
    OwnSources& sources_;
    resolver::Resolution& others_;
    Needs& needs_;
    spec::Target target_;
    SourceBuilder builder_;
    std::vector<Line> lines_;
    env::Names shared_;
    std::vector<resolver::Indexes> tiers_;
    resolver::Resolution solution_;
};

void check_source(const Context& context, const Needs& needs, const resolver::ResolvedPackage& package) {
    const auto tied = needs.request.goal.own_indexes.find(package.name());
    if (tied != needs.request.goal.own_indexes.end() && package.index && *package.index != tied->second) {
        throw base::not_found(fmt::format("beside this torch, {} must come from {} and not from {}", package.name(),
                                          *package.index, tied->second));
    }
    for (const OwnSources& it : needs.own_sources) {
        const auto file =
            it.of_unknown_origin.contains(package.name()) ? Supplied::of(*package.artifact) : std::nullopt;
        const auto own = file ? resolver::look_up(package.name(), {it.indexes}, context.client()) : resolver::Lookup();
        if ((own.error || !own.releases.empty()) && !file->is_in(own)) {
            throw base::not_found(fmt::format("others need {} too, so it would come from {}, and {} means its own",
                                              package.name(), base::redacted(file->index), it.plugin));
        }
    }
    const index::Wanted wanted{*package.artifact->file, package.artifact->allowed_hashes};
    const auto is_hashed = [&](const spec::UserRequirement& it) {
        return it.name == package.name() && !it.hashes.empty();
    };
    if (wanted.allowed_hashes.empty() || std::ranges::any_of(needs.request.goal.requirements, is_hashed)) {
        return;
    }
    // A mismatch that showed only as the files are fetched would end the whole change.
    if (index::can_check(wanted, wanted.file.hashes)) {
        index::check_hashes(wanted, wanted.file.hashes);
    } else {
        static_cast<void>(context.client().download({wanted}));
    }
}

} // namespace

void follow_own_sources(const LockedEnvironment& place, const resolver::Resolution& others, Needs& needs) {
    resolver::Resolution taken = others;
    for (OwnSources& sources : needs.own_sources) {
        OwnPackages(place, sources, taken, needs).follow();
    }
}

decltype(Goal::check_sources) source_check(const Context& context, const Needs& needs) {
    return [context, own = std::make_shared<const Needs>(needs)](const resolver::Resolution& solution) {
        for (const resolver::ResolvedPackage& package : solution.packages) {
            try {
                if (package.artifact && package.artifact->file) {
                    check_source(context, *own, package);
                }
            } catch (base::Error& error) {
                error.culprits = {package.name().to_string()};
                throw;
            }
        }
    };
}

} // namespace rwheel::ops
