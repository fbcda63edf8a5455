#include "ops/change/kernels.h"

#include "backend/vendors/amd.h"
#include "base/lists.h"
#include "env/verify/check_plan.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// What pip has left of another torch does not count.
std::vector<std::string> kernels_of(const catalogue::Catalogue& catalogue, const env::Installed& installed,
                                    const spec::Version& torch) {
    const auto toolkit = catalogue::Toolkit::of(torch);
    std::vector<std::string> kernels;
    env::Installed parts;
    for (const env::Distribution& it : installed.distributions) {
        if (catalogue.is_support(it.name()) &&
            (it.version() == torch || (toolkit && it.version() == toolkit->version))) {
            parts.distributions.push_back(it);
            if (const auto target = catalogue.device_wheel_target(it.name())) {
                base::add_once(kernels, *target);
            }
        }
    }
    const std::string family = kernels.empty() ? backend::amd::installed_family(catalogue, parts) : "";
    for (const catalogue::Architecture& architecture : catalogue.architectures) {
        if (!family.empty() && architecture.family == family) {
            kernels.push_back(architecture.name);
        }
    }
    return kernels;
}

std::optional<env::OverrideGuard> guard_for(const LockedEnvironment& place, const env::Installed& installed) {
    const env::Distribution* torch = installed.find(env::torch_name());
    if (torch == nullptr || torch->inherited) {
        return std::nullopt;
    }
    const catalogue::Catalogue& catalogue = place.context.catalogue();
    const catalogue::Vendor* vendor = catalogue.vendor_for(catalogue::Runtime::Rocm);
    if (vendor == nullptr || vendor->target_variable.empty() ||
        !vendor->reads(vendor->target_variable, place.environment.interpreter.target.platform().os)) {
        return std::nullopt;
    }
    const env::OverrideGuard guard{vendor->target_variable, base::to_text(torch->folder.filename()),
                                   kernels_of(catalogue, installed, torch->version())};
    return guard.kernels.empty() ? std::nullopt : std::optional(guard);
}

} // namespace

std::optional<env::OverrideGuard> override_guard_after(const LockedEnvironment& place,
                                                       const std::set<spec::PackageName>& changed) {
    const auto is_of_torch = [&](const spec::PackageName& it) { return place.context.catalogue().is_exclusive(it); };
    return std::ranges::any_of(changed, is_of_torch) ? guard_for(place, env::Installed::scan(place.environment))
                                                     : guard_for(place, place.installed);
}

} // namespace rwheel::ops
