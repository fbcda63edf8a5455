#include "resolver/guards.h"

#include "base/lists.h"

#include <algorithm>
#include <map>

namespace rwheel::resolver {
namespace {

using spec::VersionSet;

class Survey {
public:
    Survey(const Resolution& resolution, Projects& projects) : resolution_(resolution), projects_(projects) {
        for (const InstalledPackage& package : projects.context().problem.installed) {
            installed_.emplace(package.metadata.name, package.metadata.version);
        }
        for (const ResolvedPackage& package : resolution.packages) {
            for (Edge& edge : package.artifact ? edges_of(package.metadata) : std::vector<Edge>()) {
                if (edge.dependency.constraint_only) {
                    new_limits_.push_back(std::move(edge));
                }
            }
        }
    }

    [[nodiscard]] Guard examine(const InstalledPackage& package) const {
        Guard guard{
            .kind = Guard::Kind::Package,
            .name = package.metadata.name,
            .strength = {package.stays ? Rank::Overruled : Rank::Installed, !package.source && !package.stays, true},
            .version = package.metadata.version,
            .extras = package.extras};
        // An older version would mostly just lack the limit, so it is an option only where the other side goes back.
        bool may_go_back = false;
        for (Edge& edge : edges_of(package.metadata, package.extras)) {
            const spec::Requirement& need = edge.dependency.requirement;
            const auto now = installed_.find(need.name);
            const bool is_absent = now == installed_.end();
            if (need.name == guard.name || (!is_absent && !need.specifier.contains(now->second))) {
                continue;
            }
            const ResolvedPackage* next = resolution_.find(need.name);
            if (next != nullptr && !need.specifier.contains(next->version())) {
                guard.clashes.push_back(edge);
                may_go_back =
                    may_go_back || (!is_absent && next->version().without_local() <= now->second.without_local());
            }
            edge.dependency.constraint_only = true;
            guard.needs.push_back(std::move(edge));
        }
        for (const Edge& edge : new_limits_) {
            const spec::Requirement& limit = edge.dependency.requirement;
            if (limit.name == guard.name && !limit.specifier.contains(guard.version)) {
                guard.clashes.push_back(edge);
                may_go_back = true;
            }
        }
        if (guard.strength.may_loosen) {
            guard.replacements = may_go_back ? VersionSet::exactly(guard.version).complement()
                                             : VersionSet::between(VersionSet::Cut::above(guard.version), {});
        }
        return guard;
    }

    /// For the installed extras of a package that is needed without them, at whichever version it will have.
    [[nodiscard]] Guard examine(const InstalledPackage& package, const ResolvedPackage& next) const {
        Guard guard{.kind = Guard::Kind::Extras,
                    .name = next.name(),
                    .strength = {Rank::Installed, false, true},
                    .version = package.metadata.version};
        std::vector<spec::PackageName> left_out = package.extras;
        std::erase_if(left_out, [&](const spec::PackageName& extra) { return base::has(next.extras, extra); });
        if (left_out.empty()) {
            return guard;
        }
        for (const Edge& edge : edges_of(next.metadata, left_out)) {
            const spec::Requirement& need = edge.dependency.requirement;
            const auto now = installed_.find(need.name);
            if (!edge.from_extra || need.name == next.name()) {
                continue;
            }
            const ResolvedPackage* other = resolution_.find(need.name);
            if (now == installed_.end()) {
                // In another release the extra may need more.
                if (other == nullptr ? next.version() != package.metadata.version
                                     : !need.specifier.contains(other->version())) {
                    guard.clashes.push_back(edge);
                }
                continue;
            }
            if (!need.specifier.contains(other != nullptr ? other->version() : now->second) &&
                (next.artifact || need.specifier.contains(now->second))) {
                guard.clashes.push_back(edge);
            }
        }
        // An older version would mostly just lack the limit.
        const spec::Version oldest = std::min(guard.version, next.version()).without_local();
        const spec::Requirement whole{next.name(), left_out,
                                      spec::SpecifierSet::parse(">=" + oldest.to_string()).value()};
        guard.needs = {Edge{.dependency = {whole, "it is installed with that extra", false, guard.strength},
                            .asker = Asker::Catalogue}};
        return guard;
    }

    /// Nothing unless it is met now, and would not be afterwards.
    [[nodiscard]] std::optional<Guard> examine(const Demand& earlier) const {
        const auto now = installed_.find(*earlier.name);
        const ResolvedPackage* next = resolution_.find(*earlier.name);
        if (now == installed_.end() || next == nullptr || !earlier.specifier.contains(now->second) ||
            earlier.specifier.contains(next->version())) {
            return std::nullopt;
        }
        const Edge edge = Edge::of(earlier, *earlier.name, true);
        return Guard{.kind = Guard::Kind::EarlierRequest,
                     .name = edge.name(),
                     .strength = earlier.strength,
                     .needs = {edge},
                     .version = now->second,
                     .clashes = {edge},
                     .request = &earlier};
    }

private:
    [[nodiscard]] std::vector<Edge> edges_of(const spec::CoreMetadata& metadata,
                                             const std::vector<spec::PackageName>& extras = {}) const {
        const ResolveContext& context = projects_.context();
        auto release = Release::from(metadata, std::nullopt, context.problem, context.policy);
        if (std::holds_alternative<Obstacle>(release)) {
            release = Release::from(metadata, std::nullopt, context.problem, Policy());
        }
        return projects_.edges_with(std::get<Release>(release), extras);
    }

    const Resolution& resolution_;
    Projects& projects_;
    std::map<spec::PackageName, spec::Version> installed_;
    std::vector<Edge> new_limits_;
};

} // namespace

std::vector<Guard> find_broken(const Resolution& resolution, Projects& projects) {
    const auto& installed = projects.context().problem.installed;
    std::vector<Guard> broken;
    if (installed.empty() ||
        std::ranges::none_of(resolution.packages, [](const auto& p) { return p.artifact.has_value(); })) {
        return broken;
    }
    const Survey survey(resolution, projects);
    for (const InstalledPackage& package : installed) {
        const ResolvedPackage* next = resolution.find(package.metadata.name);
        if (Guard guard = next == nullptr ? survey.examine(package) : survey.examine(package, *next);
            !guard.clashes.empty()) {
            broken.push_back(std::move(guard));
        }
    }
    std::ranges::sort(broken, {}, &Guard::name);
    for (const Demand& earlier : projects.context().problem.earlier_requests) {
        if (auto guard = survey.examine(earlier)) {
            broken.push_back(std::move(*guard));
        }
    }
    return broken;
}

std::set<spec::PackageName> find_orphans(const Resolution& resolution, const ResolveContext& context) {
    using Needs = std::map<spec::PackageName, std::vector<spec::PackageName>>;
    const auto needs_of = [&](const InstalledPackage& package) {
        std::vector<spec::PackageName> names;
        for (const spec::Requirement& need : package.metadata.requirements) {
            if (need.marker.applies(context.target.markers(), package.extras)) {
                names.push_back(need.name);
            }
        }
        return names;
    };
    const auto reached = [](std::vector<spec::PackageName> open, Needs& needs) {
        std::set<spec::PackageName> found;
        while (!open.empty()) {
            const spec::PackageName next = std::move(open.back());
            open.pop_back();
            if (found.insert(next).second) {
                std::ranges::copy(needs[next], std::back_inserter(open));
            }
        }
        return found;
    };
    const auto is_replaced = [&](const InstalledPackage& it) {
        const ResolvedPackage* next = resolution.find(it.metadata.name);
        return next != nullptr && next->artifact;
    };
    const std::vector<InstalledPackage>& installed = context.problem.installed;
    if (std::ranges::none_of(installed, is_replaced)) {
        return {};
    }
    Needs needs;
    std::vector<spec::PackageName> roots;
    for (const InstalledPackage& package : installed) {
        needs[package.metadata.name] = needs_of(package);
        if (is_replaced(package)) {
            roots.push_back(package.metadata.name);
        }
    }
    std::set<spec::PackageName> orphans = reached(std::exchange(roots, {}), needs);
    for (const InstalledPackage& package : installed) {
        if (package.is_requested || !orphans.contains(package.metadata.name)) {
            roots.push_back(package.metadata.name);
        }
    }
    for (const Demand& earlier : context.problem.earlier_requests) {
        roots.push_back(*earlier.name);
    }
    for (const ResolvedPackage& package : resolution.packages) {
        roots.push_back(package.name());
        if (package.artifact) {
            // What an installed extra has brought is guarded as that extra's.
            const auto before =
                std::ranges::find(installed, package.name(), [](const auto& it) { return it.metadata.name; });
            InstalledPackage next{.metadata = package.metadata, .extras = package.extras};
            base::add_each_once(next.extras, before != installed.end() ? before->extras : package.extras);
            needs[package.name()] = needs_of(next);
        }
    }
    std::ranges::for_each(reached(std::move(roots), needs), [&](const spec::PackageName& it) { orphans.erase(it); });
    return orphans;
}

} // namespace rwheel::resolver
