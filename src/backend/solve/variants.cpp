#include "backend/solve/variants.h"

#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

/// What serves in the place of `name` here; null if the package itself does.
const catalogue::Substitute* substitute_for(const catalogue::Catalogue& catalogue,
                                            const catalogue::Situation& situation, const spec::PackageName& name) {
    const auto found = std::ranges::find_if(catalogue.substitutes, [&](const catalogue::Substitute& substitute) {
        return substitute.package == name && substitute.when.holds(situation);
    });
    return found == catalogue.substitutes.end() ? nullptr : &*found;
}

/// Variants share a package's first two numbers at best, so `==3.7.0` becomes `==3.7.*`.
spec::SpecifierSet loosened(const spec::SpecifierSet& specifier) {
    const auto pin = specifier.pinned_version();
    return pin ? *spec::SpecifierSet::parse(fmt::format("=={}.*", pin->series())) : specifier;
}

std::vector<resolver::Dependency> replacements(const catalogue::Substitute& substitute,
                                               const spec::SpecifierSet& specifier, const spec::Marker& marker) {
    const std::string reason = fmt::format("it substitutes for {}: {}", substitute.package, substitute.reason);
    if (!substitute.comes_with_torch) {
        return {{{.name = substitute.by.front(), .specifier = loosened(specifier), .marker = marker}, reason}};
    }
    std::vector<resolver::Dependency> found{
        {{.name = torch_name(), .marker = marker}, fmt::format("it brings its own {}", substitute.package)}};
    for (const spec::PackageName& name : substitute.by) {
        found.push_back({{.name = name, .specifier = loosened(specifier), .marker = marker}, reason, true});
    }
    return found;
}

/// An environment as it will be once a solution is applied.
class Outlook {
public:
    Outlook(const Inputs& inputs, const Solution& solution) : inputs_(inputs), solution_(solution) {}

    /// Null if it is absent, or only a placeholder.
    [[nodiscard]] const spec::CoreMetadata* real(const spec::PackageName& name) const {
        const resolver::ResolvedPackage* resolved = solution_.resolution.find(name);
        const env::Distribution* installed = inputs_.installed().find(name);
        if (resolved && resolved->artifact) {
            return &resolved->metadata;
        }
        const bool stays = installed && !solution_.remove.contains(name) && (resolved || !inputs_.goal.exact);
        return stays && !installed->satisfied_by ? &installed->metadata : nullptr;
    }

    [[nodiscard]] bool is_new(const spec::PackageName& name) const {
        const resolver::ResolvedPackage* resolved = solution_.resolution.find(name);
        return resolved && resolved->artifact;
    }

    /// What the user and every package ask of `name`.
    [[nodiscard]] std::vector<spec::SpecifierSet> asked_of(const spec::PackageName& name) const {
        std::vector<spec::SpecifierSet> asked;
        const auto collect = [&](const spec::CoreMetadata& metadata, const std::vector<spec::PackageName>& extras) {
            for (const spec::Requirement& requirement : metadata.requirements) {
                if (requirement.name == name &&
                    requirement.marker.applies(inputs_.environment.target.markers(), extras)) {
                    asked.push_back(requirement.specifier);
                }
            }
        };
        if (const PackageRequest& wanted = inputs_.asked.about(name); wanted.required) {
            asked.push_back(wanted.specifier);
        }
        for (const resolver::ResolvedPackage& package : solution_.resolution.packages) {
            collect(package.metadata, package.extras);
        }
        for (const env::Distribution& installed : inputs_.installed().distributions) {
            if (!solution_.resolution.find(installed.name()) && real(installed.name())) {
                collect(installed.metadata, {});
            }
        }
        return asked;
    }

private:
    const Inputs& inputs_;
    const Solution& solution_;
};

bool meets_all(const std::vector<spec::SpecifierSet>& asked, const spec::Version& version) {
    return std::ranges::all_of(asked, [&](const spec::SpecifierSet& it) { return it.contains(version); });
}

/// The chosen variant's own version where that will do. Otherwise one that keeps `pip check` content.
spec::Version placeholder_version(const std::vector<spec::SpecifierSet>& asked, const spec::Version& chosen,
                                  const std::optional<spec::Version>& own) {
    std::vector<spec::Version> options{chosen.without_local(), chosen.base_version()};
    if (own) {
        options.push_back(*own);
    }
    for (const spec::SpecifierSet& specifier : asked) {
        if (const auto pin = specifier.pinned_version()) {
            options.push_back(*pin);
        }
    }
    const auto found = std::ranges::find_if(options, [&](const spec::Version& it) { return meets_all(asked, it); });
    return found == options.end() ? options.front() : *found;
}

class VariantPicker {
public:
    VariantPicker(const Inputs& inputs, const catalogue::Situation& situation, const RuntimeHere& here,
                  Solution& solution)
        : inputs_(inputs), situation_(situation), here_(here), solution_(solution), outlook_(inputs, solution) {}

    void pick(const catalogue::VariantGroup& group) {
        std::vector<spec::PackageName> rivals;
        bool has_new = false;
        for (const catalogue::Variant& member : group.members) {
            if (outlook_.real(member.name)) {
                rivals.push_back(member.name);
                has_new = has_new || outlook_.is_new(member.name);
            }
        }
        // A clash that another tool made, and that this request does not touch, is for `doctor`.
        if (rivals.empty() || (rivals.size() > 1 && !has_new)) {
            return;
        }
        const spec::CoreMetadata* torch = outlook_.real(torch_name());
        const spec::PackageName chosen = rivals.size() == 1
                                             ? rivals.front()
                                             : best_variant(inputs_, group, rivals, torch, situation_.runtime, here_);
        const spec::Version version = outlook_.real(chosen)->version;
        for (const catalogue::Variant& member : group.members) {
            if (member.name != chosen) {
                displace(group, member.name, chosen, version);
            }
        }
    }

    VariantChanges changes;

private:
    void displace(const catalogue::VariantGroup& group, const spec::PackageName& name, const spec::PackageName& chosen,
                  const spec::Version& chosen_version) {
        const env::Distribution* installed = inputs_.installed().find(name);
        const resolver::ResolvedPackage* resolved = solution_.resolution.find(name);
        const catalogue::Substitute* substitute = substitute_for(inputs_.catalogue, situation_, name);
        const auto asked = outlook_.asked_of(name);
        const bool stays = installed && !inputs_.goal.exact && !solution_.remove.contains(name);
        if (!resolved && !stays && asked.empty()) {
            return;
        }
        const auto own = resolved    ? std::optional(resolved->version())
                         : installed ? std::optional(installed->version())
                                     : std::nullopt;
        const spec::Version version = placeholder_version(asked, chosen_version, own);
        const bool is_in_place = installed && installed->satisfied_by == chosen && installed->version() == version;
        if (!is_in_place || inputs_.asked.about(name).required) {
            solution_.messages.push_back({fmt::format("{} {} substitutes for {}: {}", chosen, chosen_version, name,
                                                      substitute ? substitute->reason : group.reason)});
        }
        if (!is_in_place) {
            check_version(name, asked, chosen, chosen_version);
        }
        if (installed && !installed->satisfied_by) {
            solution_.remove.insert(name);
            if (inputs_.installed().find(chosen) && !outlook_.is_new(chosen)) {
                changes.overwritten.insert(chosen);
            }
        }
        solution_.placeholders.push_back({name, version, chosen});
        std::erase_if(solution_.resolution.packages, [&](const auto& package) { return package.name() == name; });
    }

    void check_version(const spec::PackageName& name, const std::vector<spec::SpecifierSet>& asked,
                       const spec::PackageName& chosen, const spec::Version& version) {
        for (const spec::SpecifierSet& specifier : asked) {
            if (!loosened(specifier).contains(version)) {
                solution_.messages.push_back(
                    {fmt::format("`{}{}` is asked for, but {} {} substitutes for it", name, specifier, chosen, version),
                     true});
                changes.limits.push_back({{.name = chosen, .specifier = loosened(specifier)},
                                          Asker::Catalogue,
                                          fmt::format("it substitutes for {}", name)});
            }
        }
    }

    const Inputs& inputs_;
    const catalogue::Situation& situation_;
    const RuntimeHere& here_;
    Solution& solution_;
    Outlook outlook_;
};

} // namespace

void substitute_dependencies(const catalogue::Catalogue& catalogue, const catalogue::Situation& situation,
                             std::vector<resolver::Dependency>& dependencies) {
    for (resolver::Dependency& dependency : std::exchange(dependencies, {})) {
        const spec::Requirement& asked = dependency.requirement;
        if (const auto* substitute = asked.url.empty() ? substitute_for(catalogue, situation, asked.name) : nullptr) {
            std::ranges::move(replacements(*substitute, asked.specifier, asked.marker),
                              std::back_inserter(dependencies));
        } else {
            dependencies.push_back(std::move(dependency));
        }
    }
}

void substitute_demands(const catalogue::Catalogue& catalogue, const catalogue::Situation& situation,
                        resolver::Problem& problem) {
    for (Demand& asked : std::exchange(problem.requirements, {})) {
        const auto* substitute = asked.source ? nullptr : substitute_for(catalogue, situation, *asked.name);
        if (!substitute) {
            problem.requirements.push_back(std::move(asked));
            continue;
        }
        for (const resolver::Dependency& replacement : replacements(*substitute, asked.specifier, asked.marker)) {
            spec::UserRequirement line = *spec::UserRequirement::from(replacement.requirement);
            line.origin = asked.origin;
            if (problem.upgrade_requested && !substitute->comes_with_torch) {
                problem.upgrade.names.insert(replacement.requirement.name);
            }
            (replacement.constraint_only ? problem.constraints : problem.requirements)
                .emplace_back(std::move(line), replacement.reason.empty() ? asked.asker : Asker::Catalogue,
                              replacement.reason.empty() ? asked.reason : replacement.reason)
                .id = asked.id;
        }
    }
}

VariantChanges pick_variants(const Inputs& inputs, const catalogue::Situation& situation, const RuntimeHere& here,
                             Solution& solution) {
    VariantPicker picker(inputs, situation, here, solution);
    for (const catalogue::VariantGroup& group : inputs.catalogue.variant_groups) {
        const auto is_resolved = [&](const catalogue::Variant& member) {
            return solution.resolution.find(member.name);
        };
        if (std::ranges::any_of(group.members, is_resolved)) {
            picker.pick(group);
        }
    }
    return std::move(picker.changes);
}

spec::PackageName best_variant(const Inputs& inputs, const catalogue::VariantGroup& group,
                               const std::vector<spec::PackageName>& rivals, const spec::CoreMetadata* torch,
                               catalogue::Runtime runtime, const RuntimeHere& here) {
    if (!torch || runtime == catalogue::Runtime::Cpu) {
        runtime = here();
    }
    const auto merit = [&](const spec::PackageName& name) {
        const auto member = std::ranges::find(group.members, name, &catalogue::Variant::name);
        const bool torch_needs_it =
            torch && std::ranges::any_of(torch->requirements, [&](const spec::Requirement& it) {
                return it.name == name && it.marker.evaluate(inputs.environment.target.markers());
            });
        // With no GPU in sight, as in an image build, a GPU variant still does all that the plain one does.
        const bool is_for_other_gpu =
            runtime != catalogue::Runtime::Cpu && !member->runtimes.empty() && !base::has(member->runtimes, runtime);
        const bool is_held = inputs.is_held(name) || inputs.environment.state.holds.contains(name);
        return std::tuple(is_held, torch_needs_it, !is_for_other_gpu, group.members.end() - member);
    };
    return std::ranges::max(rivals, {}, merit);
}

} // namespace rwheel::backend
