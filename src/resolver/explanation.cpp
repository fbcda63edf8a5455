#include "resolver/explanation.h"

#include "base/text/format.h"

#include <algorithm>
#include <map>
#include <set>

namespace rwheel::resolver {
namespace {

using spec::PackageName;
using spec::Version;
using spec::VersionSet;

std::vector<Version> known_in(const Project& project, const VersionSet& set) {
    std::vector<Version> versions = project.versions();
    std::erase_if(versions, [&](const Version& version) { return !set.contains(version); });
    return versions;
}

/// Always singular, so that any predicate can follow. `versions` are newest first.
std::string describe(const Project& project, std::string_view subject, const std::vector<Version>& versions) {
    const std::vector<Version> all = project.versions();
    if (versions.size() == 1) {
        const Release* release = project.examined(versions.front());
        const bool installed = release != nullptr && !release->artifact;
        const bool only = all.size() == 1 && project.lookup() != nullptr;
        return fmt::format("{} {}{}", subject, versions.front(),
                           installed ? " (installed)"
                           : only    ? ", the only version,"
                                     : "");
    }
    if (versions.size() == all.size()) {
        return fmt::format("every version of {}", subject);
    }
    const auto between = std::ranges::find(all, versions.back()) - std::ranges::find(all, versions.front()) + 1;
    if (static_cast<std::size_t>(between) == versions.size()) {
        return fmt::format("every {} from {} to {}", subject, versions.back(), versions.front());
    }
    return fmt::format("each of {} versions of {} from {} to {}", versions.size(), subject, versions.back(),
                       versions.front());
}

/// What one dependent, in all its versions, or one demand of the user, asks of one package.
struct Claim {
    Project* dependent;
    /// One for each distinct requirement.
    std::vector<Premise> variants;
    VersionSet allowed;

    [[nodiscard]] const Edge& edge() const { return *variants.front().edge; }
    [[nodiscard]] const PackageName& target() const { return edge().dependency.requirement.name; }

    [[nodiscard]] bool covers(const Premise& premise) const {
        const Edge& other = *premise.edge;
        return premise.project == dependent && other.dependency.requirement.name == target() &&
               (dependent != nullptr ? other.from_extra == edge().from_extra : other.to_string() == edge().to_string());
    }

    void add(const Premise& premise) {
        allowed = allowed.union_with(premise.edge->dependency.requirement.specifier.to_set());
        const auto same = std::ranges::find(variants, premise.edge->predicate(),
                                            [](const Premise& p) { return p.edge->predicate(); });
        if (same == variants.end()) {
            variants.push_back(premise);
        } else {
            same->versions = same->versions.union_with(premise.versions);
        }
    }
};

class Explanation {
public:
    Explanation(const std::vector<Premise>& premises, Projects& projects) : projects_(projects) {
        for (const Premise& premise : premises) {
            if (!premise.edge) {
                VersionSet& set = unusable_[premise.project->name()];
                set = set.union_with(premise.versions);
                continue;
            }
            const auto claim = std::ranges::find_if(claims_, [&](const Claim& c) { return c.covers(premise); });
            (claim == claims_.end() ? claims_.emplace_back(Claim{premise.project}) : *claim).add(premise);
        }
    }

    NoSolution tell() && {
        std::vector<std::string> asked;
        for (const Claim& claim : claims_) {
            if (claim.dependent == nullptr && !claim.edge().dependency.constraint_only) {
                const spec::Requirement& wanted = claim.edge().dependency.requirement;
                asked.push_back(spec::Requirement{wanted.name, wanted.extras, wanted.specifier}.to_string());
                tell_claim(claim);
            }
        }
        // The proof of a concession may start from a limit alone.
        for (const Claim& claim : asked.empty() ? claims_ : std::vector<Claim>()) {
            visit(claim.target());
        }
        const std::string clash = find_clash();
        std::string text = asked.empty()       ? "not all limits can be kept"
                           : asked.size() == 1 ? "cannot install " + asked.front()
                                               : fmt::format("cannot install {} together", listed(asked));
        constexpr std::size_t longest = 24;
        for (std::size_t i = 0; i < std::min(lines_.size(), longest); ++i) {
            const bool last = i + 1 == lines_.size() && clash.empty();
            text += fmt::format("\n  {} {}", i == 0 ? "because" : last ? "but" : "and", lines_[i]);
        }
        if (lines_.size() > longest) {
            text += fmt::format("\n  and {} more facts of these kinds hold", lines_.size() - longest);
        }
        if (!clash.empty()) {
            text += "\n  but " + clash;
        }
        if (hint_.empty() || (!clash.empty() && !damaged_)) {
            hint_ = "loosen or remove one of your requirements, or overrule a package's own with --override";
        }
        std::vector<Edge> edges;
        for (const Claim& claim : claims_) {
            std::ranges::transform(claim.variants, std::back_inserter(edges),
                                   [](const Premise& it) { return *it.edge; });
        }
        base::Error error(damaged_ ? base::ErrorKind::BadInput : base::ErrorKind::NotFound, text, hint_);
        error.other_python = clash.empty() ? other_python_ : "";
        NoSolution proof(std::move(error), std::move(visited_), std::move(edges));
        for (const std::string& line : lines_) {
            const auto is_its = [&](const Claim& it) {
                return it.dependent == nullptr && it.edge().to_string() == line;
            };
            proof.crux = proof.crux.empty() || std::ranges::none_of(claims_, is_its) ? line : proof.crux;
        }
        return proof;
    }

private:
    static std::string listed(std::vector<std::string> items) {
        if (items.size() < 2) {
            return base::join(items, "");
        }
        const std::string last = std::move(items.back());
        items.pop_back();
        return base::join(items, ", ") + " and " + last;
    }

    void suggest(const std::string& hint) { hint_ = hint_.empty() ? hint : hint_; }

    void tell_claim(const Claim& claim) {
        constexpr std::size_t most_variants = 3;
        if (claim.dependent == nullptr) {
            lines_.push_back(claim.edge().to_string());
        } else if (claim.variants.size() <= most_variants) {
            for (const Premise& variant : claim.variants) {
                lines_.push_back(fmt::format("{} {}{}", dependents(claim, variant.versions), variant.edge->predicate(),
                                             variant.source_refused ? ", a source that cannot be used here" : ""));
            }
        } else {
            VersionSet versions;
            for (const Premise& variant : claim.variants) {
                versions = versions.union_with(variant.versions);
            }
            const auto [oldest, newest] =
                std::ranges::minmax(claim.variants, {}, [](const Premise& p) { return p.edge->from_version; });
            const auto range = [](const Premise& p) { return p.edge->dependency.requirement.specifier.to_string(); };
            lines_.push_back(fmt::format("{} requires some {}, from `{}` in {} to `{}` in {}",
                                         dependents(claim, versions), claim.target(), range(oldest),
                                         oldest.edge->from_version, range(newest), newest.edge->from_version));
        }
        visit(claim.target());
    }

    static std::string dependents(const Claim& claim, const VersionSet& versions) {
        return describe(*claim.dependent, claim.edge().subject(), known_in(*claim.dependent, versions));
    }

    void visit(const PackageName& name) {
        if (!visited_.insert(name).second) {
            return;
        }
        for (const Claim& claim : claims_) {
            if (claim.dependent == nullptr && claim.edge().dependency.constraint_only && claim.target() == name) {
                lines_.push_back(claim.edge().to_string());
            }
        }
        tell_unusable(projects_.get(name));
        for (const Claim& claim : claims_) {
            if (claim.dependent != nullptr && claim.dependent->name() == name) {
                tell_claim(claim);
            }
        }
    }

    void tell_unusable(Project& project) {
        const auto found = unusable_.find(project.name());
        const VersionSet set = found == unusable_.end() ? VersionSet() : found->second;
        const std::vector<Version> versions = known_in(project, set);
        if (const auto& obstacle = project.installed_obstacle();
            obstacle && set.contains(project.rules().installed->metadata.version)) {
            lines_.push_back(fmt::format("the installed {} {}", project.name(), obstacle->text));
        }
        // A range that lies between two releases may have been ruled out along with them.
        const auto missing = std::ranges::find_if(claims_, [&](const Claim& claim) {
            return claim.target() == project.name() && project.lookup() != nullptr && !claim.allowed.empty() &&
                   known_in(project, claim.allowed).empty();
        });
        if (missing != claims_.end()) {
            tell_missing(project, missing->allowed);
        } else if (versions.empty() && !set.empty() && !is_only_gaps(project)) {
            tell_missing(project, set);
        }
        tell_obstacles(project, versions);
    }

    /// Whether the versions themselves were ruled out by their requirements, leaving the room around them.
    [[nodiscard]] bool is_only_gaps(const Project& project) const {
        return project.lookup() != nullptr && std::ranges::count(claims_, &project, &Claim::dependent) > 0;
    }

    void tell_missing(const Project& project, const VersionSet& wanted) {
        const PackageName& name = project.name();
        const std::vector<Version> all = project.versions();
        const Lookup* lookup = project.lookup();
        if (lookup == nullptr) {
            lines_.push_back(
                fmt::format("{} can only come from {}, which has {}", name, *project.rules().source, all.front()));
            return;
        }
        const std::string places = !lookup->searched.empty()  ? base::join(lookup->searched, " or ")
                                   : lookup->refusals.empty() ? "any index, as none is in use"
                                                              : "the place that it came from";
        if (lookup->quarantined) {
            lines_.push_back(fmt::format("{} is quarantined in {}", name, places));
            suggest("the index has withdrawn its files, usually as malware; do not get it elsewhere");
        } else if (lookup->releases.empty()) {
            lines_.push_back(fmt::format("{} was not found in {}", name, places));
            suggest(fmt::format("{}name the place that has it with --extra-index-url or --find-links{}",
                                lookup->refusals.empty() ? "check the spelling, or " : "", other_indexes(*lookup)));
        } else {
            constexpr std::size_t most_shown = 5;
            const std::string range = wanted.to_string();
            lines_.push_back(
                fmt::format("there is no {}{} in {}", name, range.size() < 60 ? range : " in those ranges", places));
            std::vector<Version> shown(all.begin(),
                                       all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), most_shown)));
            suggest(fmt::format("{} has {}{}{}", name, base::join(shown, ", "),
                                all.size() > most_shown ? fmt::format(" and {} older versions", all.size() - most_shown)
                                                        : "",
                                other_indexes(*lookup)));
        }
    }

    static std::string other_indexes(const Lookup& lookup) {
        if (!lookup.refusals.empty()) {
            return "; " + lookup.refusals.front();
        }
        return lookup.skipped.empty()
                   ? ""
                   : fmt::format("; to look in {} too, if you trust it as much, pass --index-strategy "
                                 "unsafe-best-match",
                                 base::join(lookup.skipped, " and "));
    }

    void tell_obstacles(Project& project, const std::vector<Version>& versions) {
        constexpr std::size_t most_groups = 4;
        std::vector<std::pair<Obstacle, std::vector<Version>>> groups;
        for (const Version& version : versions) {
            if (auto obstacle = project.obstacle(version)) {
                const auto group =
                    std::ranges::find(groups, obstacle->text, [](const auto& g) { return g.first.text; });
                (group == groups.end() ? groups.emplace_back(std::move(*obstacle), std::vector<Version>()) : *group)
                    .second.push_back(version);
            }
        }
        for (std::size_t i = 0; i < std::min(groups.size(), most_groups); ++i) {
            const auto& [obstacle, affected] = groups[i];
            lines_.push_back(
                fmt::format("{} {}", describe(project, project.name().to_string(), affected), obstacle.text));
            damaged_ = damaged_ || (obstacle.kind == Obstacle::Kind::Damaged && groups.size() == 1);
            other_python_ = obstacle.other_python.empty() ? other_python_ : obstacle.other_python;
            if (!obstacle.hint.empty()) {
                suggest(obstacle.hint + (project.lookup() != nullptr ? other_indexes(*project.lookup()) : ""));
            }
        }
        if (groups.size() > most_groups) {
            lines_.push_back(
                fmt::format("the other versions of {} in that range cannot be used either", project.name()));
        }
    }

    /// Two claims that no version meets, if it is as simple as that.
    [[nodiscard]] std::string find_clash() const {
        for (auto first = claims_.begin(); first != claims_.end(); ++first) {
            if (first->allowed.empty()) {
                return fmt::format("no version can be {}", first->edge().dependency.requirement.specifier);
            }
            for (auto second = std::next(first); second != claims_.end(); ++second) {
                if (first->target() == second->target() && first->allowed.is_disjoint_from(second->allowed)) {
                    const std::string ranges = fmt::format(" {} and {}", first->allowed, second->allowed);
                    return fmt::format("no version of {} meets both{}", first->target(),
                                       ranges.size() < 60 ? ranges : "");
                }
            }
        }
        return unusable_.empty() ? "no choice of versions meets all of these" : "";
    }

    Projects& projects_;
    std::vector<Claim> claims_;
    std::map<PackageName, VersionSet> unusable_;
    std::set<PackageName> visited_;
    std::vector<std::string> lines_;
    std::string hint_;
    std::string other_python_;
    bool damaged_ = false;
};

} // namespace

NoSolution explain(const std::vector<Premise>& premises, Projects& projects) {
    return Explanation(premises, projects).tell();
}

} // namespace rwheel::resolver
