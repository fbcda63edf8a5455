#include "backend/decide/inputs.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/secrets.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

/// A library may be named for a toolkit's major version, and then holds the same files as its namesake for another.
bool is_for_other_toolkit(const spec::PackageName& library, const gpu::Toolkit& toolkit) {
    const std::string& name = library.to_string();
    const std::string ending = name.substr(name.rfind('-') + 1);
    const auto own = gpu::Toolkit::parse(ending);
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

Inputs::Inputs(const gpu::Catalogue& catalogue, const EnvironmentState& environment, const InstalledTorch& torch,
               Request given)
    : catalogue(catalogue), environment(environment), torch(torch), system(environment.target.platform().os),
      request(std::move(given)), asked(TorchRequest::read(catalogue, request, environment.target)) {
    if (!request.gpu.empty()) {
        gpu = gpu::GpuSpec::parse(request.gpu, catalogue).value();
    } else if (const auto remembered = gpu::GpuSpec::parse(torch.memory.gpu, catalogue);
               remembered && remembered->kind == gpu::GpuSpec::Kind::Targets) {
        gpu = *remembered;
    }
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
    return request.upgrade.contains(torch_name()) ||
           (request.upgrade_requested && asked.about(torch_name()).required && !is_held(torch_name()));
}

bool Inputs::is_unpinned(const spec::CoreMetadata& release) const {
    const auto names_it = [&](const std::string& entry) {
        return release.name.is(entry) || entry == fmt::format("{}=={}", release.name, release.version);
    };
    return std::ranges::any_of(request.unpinned, names_it) ||
           (may_retarget() && std::ranges::any_of(torch.memory.unpinned, names_it));
}

std::string Inputs::replaceable() const {
    const PackageRequest& wanted = asked.about(torch_name());
    return base::redacted(wanted.is_exact() ? wanted.text : asked.build_pin ? asked.build_pin->text : "");
}

Request sparing(const Inputs& inputs, const std::function<bool(const spec::PackageName&)>& is_kept) {
    Request request = inputs.request;
    bool asks_for_more = false;
    for (const spec::UserRequirement& line : request.wanted.requirements) {
        const auto name = name_of(line);
        asks_for_more = asks_for_more || !name || !is_kept(*name);
        if (name && request.upgrade_requested) {
            request.upgrade.names.insert(*name);
        }
    }
    request.upgrade_requested = false;
    // A step that asks only for what is kept has nothing to do, and must not churn their dependencies.
    if (!asks_for_more) {
        request.upgrade.all = request.reinstall.all = false;
    }
    spare(request.upgrade, inputs, is_kept);
    spare(request.reinstall, inputs, is_kept);
    return request;
}

Request under_holds(const Inputs& inputs, std::vector<Message>& messages) {
    if (inputs.environment.state.holds.empty()) {
        return inputs.request;
    }
    Request request = sparing(inputs, [&](const spec::PackageName& name) { return inputs.is_held(name); });
    for (const spec::PackageName& name : inputs.environment.state.holds) {
        if (request.exact && inputs.is_held(name) && !inputs.asked.about(name).required) {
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
            throw base::not_found(
                fmt::format("`{}` cannot be met, because {} is held", wanted.text, held),
                fmt::format("release the hold with `rwheel unhold`{}",
                            in_set ? ", or add `--retarget` to keep the held build in its place" : ""));
        }
        messages.push_back(
            met ? kept_as_held(held, request.typed_upgrades.contains(name))
                : Message{fmt::format("keeping {} in place of `{}`, because it is held; `rwheel unhold` releases it",
                                      held, wanted.text),
                          true});
        for (auto* lines : {&request.wanted.requirements, &request.url_dependencies, &request.wanted.constraints}) {
            for (spec::UserRequirement& line : *lines) {
                if (name_of(line) == name && (!met || line.source)) {
                    line = {.name = name, .extras = line.extras, .marker = line.marker, .origin = line.origin};
                }
            }
        }
    }
    return request;
}

bool follows_torch(const gpu::Catalogue& catalogue, const spec::PackageName& name) {
    const auto names_it = [&](const gpu::Substitute& it) { return it.package == name || base::has(it.by, name); };
    return catalogue.is_exclusive(name) || std::ranges::any_of(catalogue.substitutes, names_it);
}

Request with_torchs_dependencies(const gpu::Catalogue& catalogue, Request request) {
    auto& lines = request.wanted.requirements;
    if (!request.no_dependencies || request.exact || std::ranges::count(lines, torch_name(), name_of) == 0) {
        return request;
    }
    request.no_dependencies = false;
    for (spec::UserRequirement& line : lines) {
        const auto name = name_of(line);
        line.is_locked = !name || !catalogue.is_exclusive(*name);
        for (resolver::NameSet* renewed : {&request.reinstall, &request.upgrade}) {
            if (name && renewed->all) {
                renewed->names.insert(*name);
            }
        }
    }
    request.reinstall.all = request.upgrade.all = false;
    return request;
}

Request retargeted(const Inputs& inputs, const std::optional<spec::Version>& torch) {
    Request request = with_torchs_dependencies(inputs.catalogue, inputs.request);
    const auto is_tied = [&](const spec::UserRequirement& line) {
        const auto name = name_of(line);
        const auto pin = line.specifier.pinned_version();
        return name && (follows_torch(inputs.catalogue, *name) ||
                        (pin && inputs.catalogue.is_companion(*name) && gpu::Toolkit::of(*pin)));
    };
    std::erase_if(request.wanted.constraints, is_tied);
    std::erase_if(request.url_dependencies, is_tied);
    std::erase_if(request.overrides, is_tied);
    // The new torch brings its own runtime and triton.
    std::erase_if(request.wanted.requirements, [&](const spec::UserRequirement& line) {
        const auto name = name_of(line);
        return name && inputs.catalogue.is_support(*name) &&
               (inputs.catalogue.is_exclusive(*name) ||
                (torch && is_for_other_toolkit(*name, inputs.catalogue.toolkit_of(*torch, inputs.system))));
    });
    for (spec::UserRequirement& line : request.wanted.requirements) {
        if (is_tied(line)) {
            line = {.name = name_of(line), .marker = line.marker, .origin = line.origin};
        }
    }
    if (torch) {
        request.wanted.constraints.push_back({.name = torch_name(), .specifier = spec::SpecifierSet::pin(*torch)});
    }
    return request;
}

} // namespace rwheel::backend
