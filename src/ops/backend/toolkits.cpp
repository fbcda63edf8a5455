#include "ops/backend/toolkits.h"

#include "base/lists.h"
#include "base/text/text.h"

namespace rwheel::ops::backend {

namespace {

/// The folders of a flat index that may hold the toolkit: `7.2` holds 7.2.0, and some builds name only a date.
std::vector<std::string> folders_for(const gpu::Index& entry, const gpu::Toolkit& toolkit) {
    if (!toolkit.version) {
        return entry.toolkits;
    }
    const std::string& text = toolkit.version->to_string();
    return {text.ends_with(".0") ? text.substr(0, text.size() - 2) : text};
}

} // namespace

std::string label_of(const spec::Version& version) {
    const auto toolkit = gpu::Toolkit::of(version);
    return toolkit ? toolkit->label : "";
}

gpu::Toolkit toolkit_of(const gpu::Catalogue& catalogue, const gpu::VendorIndex* index, const spec::Version& torch,
                        spec::Os system) {
    if (index && index->entry->runtime != gpu::Runtime::Cpu && !gpu::Toolkit::of(torch)) {
        return index->toolkit.value_or(gpu::Toolkit{.runtime = index->entry->runtime});
    }
    return catalogue.toolkit_of(torch, system);
}

std::vector<gpu::VendorIndex> indexes_with_build(const gpu::Catalogue& catalogue, const spec::Version& build,
                                                 const std::string& family, spec::Os system) {
    const auto toolkit = gpu::Toolkit::of(build);
    if (!toolkit) {
        return {};
    }
    const bool is_nightly = base::contains(build.without_local().to_string(), ".dev") ||
                            (toolkit->version && toolkit->version->is_prerelease());
    const gpu::Channel channel = is_nightly ? gpu::Channel::Nightly : gpu::Channel::Stable;

    // PyTorch's labels nearly all have two numbers, and AMD's three.
    const auto folder = gpu::index_for_label(catalogue, toolkit->label, channel);
    if (folder && (!folder->entry->on_request || toolkit->version->release().size() <= 2)) {
        return {*folder};
    }
    std::vector<gpu::VendorIndex> found;
    for (const gpu::Index& entry : catalogue.indexes) {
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
            for (const std::string& name : folders_for(entry, *toolkit)) {
                found.push_back(gpu::instantiate(entry, name));
            }
        }
    }
    return found;
}

} // namespace rwheel::ops::backend
