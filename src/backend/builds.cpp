#include "backend/builds.h"

#include "backend/vendors/amd.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "base/text/text.h"

namespace rwheel::backend {

std::string label_of(const spec::Version& version) {
    const auto toolkit = catalogue::Toolkit::of(version);
    return toolkit ? toolkit->label : "";
}

bool is_custom_build(const spec::Version& version) {
    return !version.local().empty() && !catalogue::Toolkit::of(version);
}

catalogue::Toolkit toolkit_of(const catalogue::Catalogue& catalogue, const std::optional<gpu::VendorIndex>& index,
                              const spec::Version& torch, spec::Os system) {
    if (index && index->entry->runtime != catalogue::Runtime::Cpu && !catalogue::Toolkit::of(torch)) {
        return index->toolkit.value_or(catalogue::Toolkit{.runtime = index->entry->runtime});
    }
    return catalogue.toolkit_of(torch, system);
}

std::vector<gpu::VendorIndex> indexes_with_build(const catalogue::Catalogue& catalogue, const spec::Version& build,
                                                 const std::string& family, spec::Os system) {
    const auto toolkit = catalogue::Toolkit::of(build);
    if (!toolkit) {
        return {};
    }
    const bool is_nightly =
        !pytorch::night_of(build).empty() || (toolkit->version && toolkit->version->is_prerelease());
    const catalogue::Channel channel = is_nightly ? catalogue::Channel::Nightly : catalogue::Channel::Stable;

    const auto folder = gpu::index_for_label(catalogue, toolkit->label, channel);
    if (folder && (!folder->entry->on_request || pytorch::names_folder(*toolkit))) {
        return {*folder};
    }
    std::vector<gpu::VendorIndex> found;
    for (const catalogue::Index& entry : catalogue.indexes) {
        if (entry.runtime != toolkit->runtime || entry.channel != channel ||
            !(entry.systems.empty() || base::has(entry.systems, system))) {
            continue;
        }
        if (base::contains(entry.urls.front(), "{family}")) {
            if (!family.empty()) {
                found.push_back(gpu::instantiate(entry, family));
            }
        } else if (!base::contains(entry.urls.front(), "{toolkit}")) {
            found.push_back(gpu::instantiate(entry, ""));
        } else if (entry.flat) {
            for (const std::string& name : amd::radeon_folders(entry, *toolkit)) {
                found.push_back(gpu::instantiate(entry, name));
            }
        }
    }
    return found;
}

index::Location location_of(const gpu::VendorIndex& index) {
    const auto location = index.is_flat ? index::Location::flat(index.place()) : index::Location::simple(index.place());
    return location->with_forbidden_as_absent();
}

} // namespace rwheel::backend
