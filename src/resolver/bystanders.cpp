#include "resolver/bystanders.h"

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

    [[nodiscard]] Bystander examine(const InstalledPackage& package) const {
        Bystander bystander{
            .name = package.metadata.name, .version = package.metadata.version, .extras = package.extras};
        // An older version would mostly just lack the limit, so it is an option only where the other side goes back.
        bool may_go_back = false;
        for (Edge& edge : edges_of(package.metadata, package.extras)) {
            const spec::Requirement& need = edge.dependency.requirement;
            const auto now = installed_.find(need.name);
            const bool is_absent = now == installed_.end();
            if (need.name == bystander.name || (!is_absent && !need.specifier.contains(now->second))) {
                continue;
            }
            const ResolvedPackage* next = resolution_.find(need.name);
            if (next != nullptr && !need.specifier.contains(next->version())) {
                bystander.clashes.push_back(edge);
                may_go_back =
                    may_go_back || (!is_absent && next->version().without_local() <= now->second.without_local());
            }
            edge.dependency.constraint_only = true;
            bystander.needs.push_back(std::move(edge));
        }
        for (const Edge& edge : new_limits_) {
            const spec::Requirement& limit = edge.dependency.requirement;
            if (limit.name == bystander.name && !limit.specifier.contains(bystander.version)) {
                bystander.clashes.push_back(edge);
                may_go_back = true;
            }
        }
        if (!package.source && !package.stays) {
            bystander.replacements = may_go_back ? VersionSet::exactly(bystander.version).complement()
                                                 : VersionSet::between(VersionSet::Cut::above(bystander.version), {});
        }
        return bystander;
    }

    /// For the installed extras of a package that is needed without them, at whichever version it will have.
    [[nodiscard]] Bystander examine(const InstalledPackage& package, const ResolvedPackage& next) const {
        Bystander bystander{.name = next.name(), .version = package.metadata.version, .is_only_extras = true};
        std::vector<spec::PackageName> left_out = package.extras;
        std::erase_if(left_out, [&](const spec::PackageName& extra) { return base::has(next.extras, extra); });
        if (left_out.empty()) {
            return bystander;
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
                    bystander.clashes.push_back(edge);
                }
                continue;
            }
            if (!need.specifier.contains(other != nullptr ? other->version() : now->second) &&
                (next.artifact || need.specifier.contains(now->second))) {
                bystander.clashes.push_back(edge);
            }
        }
        // An older version would mostly just lack the limit.
        const spec::Version oldest = std::min(bystander.version, next.version()).without_local();
        const spec::Requirement whole{next.name(), left_out,
                                      spec::SpecifierSet::parse(">=" + oldest.to_string()).value()};
        bystander.needs = {Edge{{whole, "it is installed with that extra", false, true}}};
        return bystander;
    }

    /// Nothing unless it is met now, and would not be afterwards.
    [[nodiscard]] std::optional<Bystander> examine(const EarlierRequest& earlier) const {
        const spec::Requirement& asked = earlier.requirement;
        const auto now = installed_.find(asked.name);
        const ResolvedPackage* next = resolution_.find(asked.name);
        if (now == installed_.end() || next == nullptr || !asked.specifier.contains(now->second) ||
            asked.specifier.contains(next->version())) {
            return std::nullopt;
        }
        const Edge edge{{asked, "an earlier request, from " + earlier.source, true, true}};
        return Bystander{asked.name, now->second, {edge}, {edge}, {}, &earlier};
    }

private:
    [[nodiscard]] std::vector<Edge> edges_of(const spec::CoreMetadata& metadata,
                                             const std::vector<spec::PackageName>& extras = {}) const {
        const Context& context = projects_.context();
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

std::vector<Bystander> find_broken_bystanders(const Resolution& resolution, Projects& projects) {
    const auto& installed = projects.context().problem.installed;
    std::vector<Bystander> broken;
    if (installed.empty() ||
        std::ranges::none_of(resolution.packages, [](const auto& p) { return p.artifact.has_value(); })) {
        return broken;
    }
    const Survey survey(resolution, projects);
    for (const InstalledPackage& package : installed) {
        const ResolvedPackage* next = resolution.find(package.metadata.name);
        if (Bystander bystander = next == nullptr ? survey.examine(package) : survey.examine(package, *next);
            !bystander.clashes.empty()) {
            broken.push_back(std::move(bystander));
        }
    }
    std::ranges::sort(broken, {}, &Bystander::name);
    for (const EarlierRequest& earlier : projects.context().problem.earlier_requests) {
        if (auto bystander = survey.examine(earlier)) {
            broken.push_back(std::move(*bystander));
        }
    }
    return broken;
}

} // namespace rwheel::resolver
