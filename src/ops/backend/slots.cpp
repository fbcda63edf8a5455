#include "ops/backend/slots.h"

#include "base/text/format.h"
#include "ops/backend/hardware.h"
#include "ops/backend/names.h"
#include "ops/backend/substitutes.h"

namespace rwheel::ops::backend {
namespace {

/// An environment as it will be once a solution is applied.
class Outlook {
public:
    Outlook(const Job& job, const Solution& solution) : job_(job), solution_(solution) {}

    /// Null if it is absent, or only a marker.
    [[nodiscard]] const spec::CoreMetadata* real(const spec::PackageName& name) const {
        const resolver::ResolvedPackage* resolved = solution_.resolution.find(name);
        const env::Distribution* installed = job_.around.installed.find(name);
        if (resolved && resolved->artifact) {
            return &resolved->metadata;
        }
        const bool stays = installed && !solution_.remove.contains(name) && (resolved || !job_.request.exact);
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
                if (requirement.name == name && requirement.marker.applies(job_.around.target.markers(), extras)) {
                    asked.push_back(requirement.specifier);
                }
            }
        };
        if (const Wish& wish = job_.wishes.about(name); wish.required) {
            asked.push_back(wish.specifier);
        }
        for (const resolver::ResolvedPackage& package : solution_.resolution.packages) {
            collect(package.metadata, package.extras);
        }
        for (const env::Distribution& installed : job_.around.installed.distributions) {
            if (!solution_.resolution.find(installed.name()) && real(installed.name())) {
                collect(installed.metadata, {});
            }
        }
        return asked;
    }

private:
    const Job& job_;
    const Solution& solution_;
};

bool meets_all(const std::vector<spec::SpecifierSet>& asked, const spec::Version& version) {
    return std::ranges::all_of(asked, [&](const spec::SpecifierSet& it) { return it.contains(version); });
}

/// The filler's own version where that will do. Otherwise one that keeps `pip check` content.
spec::Version marker_version(const std::vector<spec::SpecifierSet>& asked, const spec::Version& filler,
                             const std::optional<spec::Version>& own) {
    std::vector<spec::Version> options{filler.without_local(), filler.base_version()};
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

class SlotSettler {
public:
    SlotSettler(const Job& job, const gpu::Situation& situation, Solution& solution)
        : job_(job), situation_(situation), solution_(solution), outlook_(job, solution) {}

    void settle(const gpu::VariantGroup& slot) {
        std::vector<spec::PackageName> rivals;
        bool has_new = false;
        for (const gpu::Variant& member : slot.members) {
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
        const spec::PackageName filler =
            rivals.size() == 1 ? rivals.front() : best_filler(job_, slot, rivals, torch, situation_.runtime);
        const spec::Version version = outlook_.real(filler)->version;
        for (const gpu::Variant& member : slot.members) {
            if (member.name != filler) {
                displace(slot, member.name, filler, version);
            }
        }
    }

    SlotOutcome outcome;

private:
    void displace(const gpu::VariantGroup& slot, const spec::PackageName& name, const spec::PackageName& filler,
                  const spec::Version& filler_version) {
        const env::Distribution* installed = job_.around.installed.find(name);
        const resolver::ResolvedPackage* resolved = solution_.resolution.find(name);
        const gpu::Substitute* substitute = substitute_for(job_.catalogue, situation_, name);
        const auto asked = outlook_.asked_of(name);
        const bool stays = installed && !job_.request.exact && !solution_.remove.contains(name);
        if (!resolved && !stays && asked.empty()) {
            return;
        }
        const auto own = resolved    ? std::optional(resolved->version())
                         : installed ? std::optional(installed->version())
                                     : std::nullopt;
        const spec::Version version = marker_version(asked, filler_version, own);
        const bool is_settled = installed && installed->satisfied_by == filler && installed->version() == version;
        if (!is_settled || job_.wishes.about(name).required) {
            outcome.notes.push_back(fmt::format("{} {} stands in for {}: {}", filler, filler_version, name,
                                                substitute ? substitute->reason : slot.reason));
        }
        if (!is_settled) {
            check_version(name, asked, filler, filler_version);
        }
        if (installed && !installed->satisfied_by) {
            solution_.remove.insert(name);
            if (job_.around.installed.find(filler) && !outlook_.is_new(filler)) {
                outcome.damaged.insert(filler);
            }
        }
        solution_.placeholders.push_back({name, version, filler});
        std::erase_if(solution_.resolution.packages, [&](const auto& package) { return package.name() == name; });
    }

    void check_version(const spec::PackageName& name, const std::vector<spec::SpecifierSet>& asked,
                       const spec::PackageName& filler, const spec::Version& version) {
        for (const spec::SpecifierSet& specifier : asked) {
            if (!loosened(specifier).contains(version)) {
                outcome.warnings.push_back(
                    fmt::format("`{}{}` is asked for, but {} {} stands in for it", name, specifier, filler, version));
                outcome.demands.push_back(
                    {{.name = filler, .specifier = loosened(specifier)}, fmt::format("it stands in for {}", name)});
            }
        }
    }

    const Job& job_;
    const gpu::Situation& situation_;
    Solution& solution_;
    Outlook outlook_;
};

} // namespace

SlotOutcome settle_slots(const Job& job, const gpu::Situation& situation, Solution& solution) {
    SlotSettler settler(job, situation, solution);
    for (const gpu::VariantGroup& slot : job.catalogue.variant_groups) {
        const auto is_resolved = [&](const gpu::Variant& member) { return solution.resolution.find(member.name); };
        if (std::ranges::any_of(slot.members, is_resolved)) {
            settler.settle(slot);
        }
    }
    return std::move(settler.outcome);
}

spec::PackageName best_filler(const Job& job, const gpu::VariantGroup& slot,
                              const std::vector<spec::PackageName>& rivals, const spec::CoreMetadata* torch,
                              gpu::Runtime runtime) {
    if (!torch || runtime == gpu::Runtime::Cpu) {
        runtime = hardware_for(job, job.gpu_spec).runtime;
    }
    const auto merit = [&](const spec::PackageName& name) {
        const auto member = std::ranges::find(slot.members, name, &gpu::Variant::name);
        const bool torch_needs_it = torch && std::ranges::any_of(torch->requirements, [&](const spec::Requirement& it) {
                                        return it.name == name && it.marker.evaluate(job.around.target.markers());
                                    });
        // With no GPU in sight, as in an image build, a GPU variant still does all that the plain one does.
        const bool is_for_other_gpu =
            runtime != gpu::Runtime::Cpu && !member->runtimes.empty() && !has(member->runtimes, runtime);
        return std::tuple(job.is_held(name), torch_needs_it, !is_for_other_gpu, slot.members.end() - member);
    };
    return std::ranges::max(rivals, {}, merit);
}

} // namespace rwheel::ops::backend
