#include "ops/backend/leftovers.h"

#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

/// Calls `visit` for each requirement of each of `roots`, and goes on from those for which it returns true.
/// Markers are ignored, since nothing records which extras an installed package was installed with.
template <typename Visit>
void walk(const env::Installed& installed, std::vector<const env::Distribution*> roots, Visit visit) {
    while (!roots.empty()) {
        const env::Distribution* next = roots.back();
        roots.pop_back();
        for (const spec::Requirement& requirement : next->metadata.requirements) {
            if (const env::Distribution* found = installed.find(requirement.name); found && visit(*found)) {
                roots.push_back(found);
            }
        }
    }
}

} // namespace

std::set<spec::PackageName> leftovers(const Job& job, const resolver::Resolution& resolution, bool backend_changed) {
    const resolver::ResolvedPackage* torch = resolution.find(torch_name());
    if (!job.current.torch || !torch || !torch->artifact || !job.request.follows_dependencies()) {
        return {};
    }
    const env::Installed& installed = job.around.installed;
    const auto may_leave = [&](const env::Distribution& it) {
        return job.catalogue.is_support(it.name()) && !resolution.find(it.name()) && !job.is_held(it.name()) &&
               !it.inherited && !it.satisfied_by;
    };

    std::set<spec::PackageName> leaving;
    std::set<spec::PackageName> seen;
    walk(installed, {job.current.torch}, [&](const env::Distribution& it) {
        if (may_leave(it) && !it.is_requested()) {
            leaving.insert(it.name());
        }
        return job.catalogue.is_support(it.name()) && seen.insert(it.name()).second;
    });
    std::vector<const env::Distribution*> staying;
    for (const env::Distribution& it : installed.distributions) {
        const resolver::ResolvedPackage* resolved = resolution.find(it.name());
        if (!leaving.contains(it.name()) && !(resolved && resolved->artifact) &&
            !job.catalogue.is_exclusive(it.name())) {
            staying.push_back(&it);
        }
    }
    walk(installed, staying, [&](const env::Distribution& it) { return leaving.erase(it.name()) > 0; });

    for (const env::Distribution& it : installed.distributions) {
        if (backend_changed && may_leave(it) && job.catalogue.is_exclusive(it.name())) {
            leaving.insert(it.name());
        }
    }
    return leaving;
}

} // namespace rwheel::ops::backend
