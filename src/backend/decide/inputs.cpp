#include "backend/decide/inputs.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/secrets.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

/// A library may be named for a toolkit's major version, and then holds the same files as its namesake for another.
bool is_for_other_toolkit(const spec::PackageName& library, const catalogue::Toolkit& toolkit) {
    const std::string& name = library.to_string();
    const std::string ending = name.substr(name.rfind('-') + 1);
    const auto own = catalogue::Toolkit::parse(ending);
    return own && own->version && !toolkit.label.starts_with(ending);
}

void spare(resolver::NameSet& set, const Inputs& inputs, const std::function<bool(const spec::PackageName&)>& is_kept) {
    if (std::exchange(set.all, false)) {
        for (const env::Distribution& distribution : inputs.environment.installed.distributions) {
            set.names.insert(distribution.name());
        }
    }
    std::erase_if(set.names, is_kept);
}

bool is_met(const PackageRequest& wanted, const spec::Version& installed) {
    return wanted.by_url ? wanted.pin == installed : wanted.specifier.contains(installed);
}

Message kept_as_held(const env::Distribution& held, bool loses_upgrade = false) {
    return {fmt::format("keeping {}, which is held; `rwheel unhold` releases it", held), loses_upgrade};
}

} // namespace

Inputs::Inputs(const catalogue::Catalogue& catalogue, const EnvironmentState& environment, const InstalledTorch& torch,
               const Options& options, Goal given, std::vector<gpu::VendorIndex> mirrors)
    : catalogue(catalogue), environment(environment), torch(torch), system(environment.target.platform().os),
      options(options), goal(std::move(given)), mirrors(std::move(mirrors)), asked(TorchRequest::read(*this)) {
    if (!goal.gpu.empty()) {
        gpu = gpu::GpuSpec::parse(goal.gpu, catalogue).value();
    } else if (const auto remembered = gpu::GpuSpec::parse(torch.memory.gpu, catalogue);
               remembered && remembered->kind == gpu::GpuSpec::Kind::Targets) {
        gpu = *remembered;
    }
}

void Inputs::pursue(Goal edited) {
    goal = std::move(edited);
    asked = TorchRequest::read(*this);
}

const env::Installed& Inputs::installed() const {
    static const env::Installed nothing;
    return environment.is_to_change ? environment.installed : nothing;
}

bool Inputs::is_held(const spec::PackageName& name) const {
    const auto& holds = environment.state.holds;
    const bool with_torch = torch.distribution && holds.contains(torch_name()) && catalogue.is_exclusive(name);
    return (with_torch || holds.contains(name)) && environment.installed.find(name);
}

bool Inputs::upgrades_torch() const {
    return goal.upgrade.contains(torch_name()) ||
           (goal.upgrade_requested && asked.about(torch_name()).required && !is_held(torch_name()));
}

bool Inputs::is_unpinned(const spec::CoreMetadata& release) const {
    const auto names_it = [&](const std::string& entry) {
        return release.name.is(entry) || entry == fmt::format("{}=={}", release.name, release.version);
    };
    return std::ranges::any_of(goal.unpinned, names_it) ||
           (may_retarget() && std::ranges::any_of(torch.memory.unpinned, names_it));
}

std::string Inputs::replaceable() const {
    const PackageRequest& wanted = asked.about(torch_name());
    if (wanted.is_exact() || asked.build_pin) {
        return base::redacted(wanted.is_exact() ? wanted.text : asked.build_pin->text);
    }
    for (const spec::PackageName& member : catalogue.torch_set.built_together) {
        if (goal.adaptation && !asked.about(member).specifier.contains(spec::Version::from_release({UINT16_MAX}))) {
            return fmt::format("{}{}", member, asked.about(member).specifier);
        }
    }
    return "";
}

Goal sparing(const Inputs& inputs, const std::function<bool(const spec::PackageName&)>& is_kept) {
    Goal goal = inputs.goal;
    bool asks_for_more = false;
    for (const spec::UserRequirement& line : goal.requirements) {
        const auto name = name_of(line);
        asks_for_more = asks_for_more || !name || !is_kept(*name);
        if (name && goal.upgrade_requested) {
            goal.upgrade.names.insert(*name);
        }
    }
    goal.upgrade_requested = false;
    // A step that asks only for what is kept has nothing to do, and must not churn their dependencies.
    if (!asks_for_more) {
        goal.upgrade.all = goal.reinstall.all = false;
    }
    spare(goal.upgrade, inputs, is_kept);
    spare(goal.reinstall, inputs, is_kept);
    return goal;
}

Goal under_holds(const Inputs& inputs, std::vector<Message>& messages) {
    if (inputs.environment.state.holds.empty()) {
        return inputs.goal;
    }
    Goal goal = sparing(inputs, [&](const spec::PackageName& name) { return inputs.is_held(name); });
    for (const spec::PackageName& name : inputs.environment.state.holds) {
        if (goal.exact && inputs.is_held(name) && !inputs.asked.about(name).required) {
            messages.push_back(kept_as_held(*inputs.environment.installed.find(name)));
        }
    }
    for (const auto& [name, wanted] : inputs.asked.packages) {
        if (!wanted.required || !inputs.is_held(name)) {
            continue;
        }
        const env::Distribution& held = *inputs.environment.installed.find(name);
        const bool in_set = inputs.catalogue.is_exclusive(name);
        const bool yields = in_set && (wanted.is_exact() ? inputs.may_retarget()
                                                         : inputs.asked.names_backend() || inputs.may_retarget());
        const bool met = is_met(wanted, held.version());
        if (!met && !yields) {
            const base::Error error =
                base::not_found(fmt::format("`{}` cannot be met, because {} is held", wanted.text, held),
                                fmt::format("release the hold with `rwheel unhold`{}",
                                            in_set ? ", or add `--retarget` to keep the held build in its place" : ""));
            throw resolver::NoSolution(error, {name});
        }
        messages.push_back(
            met ? kept_as_held(held, goal.typed_upgrades.contains(name))
                : Message{fmt::format("keeping {} in place of `{}`, because it is held; `rwheel unhold` releases it",
                                      held, wanted.text),
                          true});
        for (auto* lines : {&goal.requirements, &goal.constraints}) {
            for (spec::UserRequirement& line : *lines) {
                if (name_of(line) == name && (!met || line.source)) {
                    line = {.name = name, .extras = line.extras, .marker = line.marker, .origin = line.origin};
                }
            }
        }
    }
    return goal;
}

bool follows_torch(const catalogue::Catalogue& catalogue, const spec::PackageName& name) {
    const auto names_it = [&](const catalogue::Substitute& it) { return it.package == name || base::has(it.by, name); };
    return catalogue.is_exclusive(name) || std::ranges::any_of(catalogue.substitutes, names_it);
}

Goal with_torchs_dependencies(const catalogue::Catalogue& catalogue, Goal goal) {
    auto& lines = goal.requirements;
    if (!goal.no_dependencies || goal.exact || std::ranges::count(lines, torch_name(), name_of) == 0) {
        return goal;
    }
    goal.no_dependencies = false;
    for (spec::UserRequirement& line : lines) {
        const auto name = name_of(line);
        line.is_locked = !name || !catalogue.is_exclusive(*name);
        for (resolver::NameSet* renewed : {&goal.reinstall, &goal.upgrade}) {
            if (name && renewed->all) {
                renewed->names.insert(*name);
            }
        }
    }
    goal.reinstall.all = goal.upgrade.all = false;
    return goal;
}

Goal without_torchs_libraries(const Inputs& inputs, std::optional<catalogue::Runtime> keeps,
                              std::vector<Message>& messages) {
    Goal goal = inputs.goal;
    std::vector<std::string> left_out;
    std::erase_if(goal.requirements, [&](const Demand& it) {
        // A pure one only shares the vendor's prefix, and a program imports it.
        const auto has_it = [&](const catalogue::VendorPackage& entry) {
            return entry.runtime != keeps && !entry.unless_pure &&
                   catalogue::matches_any(entry.names, it.name->to_string());
        };
        const bool goes = it.name && it.is_users() && it.specifier.pinned_version() &&
                          inputs.catalogue.is_support(*it.name) && !inputs.catalogue.is_exclusive(*it.name) &&
                          std::ranges::any_of(inputs.catalogue.vendor_packages, has_it);
        if (goes) {
            left_out.push_back(it.name->to_string());
        }
        return goes;
    });
    if (!left_out.empty()) {
        messages.push_back({fmt::format("leaving out {}, which served torch on another machine, as `--retarget` allows",
                                        base::some_of(left_out, 3)),
                            true});
    }
    return goal;
}

Goal retargeted(const Inputs& inputs, const std::optional<spec::Version>& torch) {
    Goal goal = with_torchs_dependencies(inputs.catalogue, inputs.goal);
    const auto is_tied = [&](const spec::UserRequirement& line) {
        const auto name = name_of(line);
        const auto pin = line.specifier.pinned_version();
        return name && (follows_torch(inputs.catalogue, *name) ||
                        (pin && inputs.catalogue.is_companion(*name) && catalogue::Toolkit::of(*pin)));
    };
    std::erase_if(goal.constraints, is_tied);
    std::erase_if(goal.overrides, is_tied);
    // The new torch brings its own runtime and triton.
    std::erase_if(goal.requirements, [&](const spec::UserRequirement& line) {
        const auto name = name_of(line);
        return name && inputs.catalogue.is_support(*name) &&
               (inputs.catalogue.is_exclusive(*name) ||
                (torch && is_for_other_toolkit(*name, inputs.catalogue.toolkit_of(*torch, inputs.system))));
    });
    for (spec::UserRequirement& line : goal.requirements) {
        if (is_tied(line)) {
            line = {.name = name_of(line), .marker = line.marker, .origin = line.origin};
        }
    }
    if (torch) {
        goal.constraints.push_back({{.name = torch_name(), .specifier = spec::SpecifierSet::pin(*torch)},
                                    Asker::Catalogue,
                                    goal.adaptation ? "it is the nearest build for this machine"
                                                    : "`--retarget` took it as the nearest build for this machine"});
    }
    return goal;
}

} // namespace rwheel::backend
