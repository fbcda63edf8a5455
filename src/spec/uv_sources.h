#pragma once

#include "spec/direct_url.h"
#include "spec/pyproject.h"

namespace rwheel::spec {

/// An entry of `[tool.uv.sources]`: where a dependency comes from. With neither `direct` nor `index_url`, it is a
/// member of the project's workspace.
struct UvSource {
    PackageName name;
    /// It applies only where this holds, and only to that extra or group, if it names one.
    Marker marker;
    std::string extra;
    std::string group;

    std::optional<DirectUrl> direct;
    /// A URL or a folder.
    std::string index_url;
    bool index_is_flat = false;
    /// Whether a folder is itself installed, if the entry says.
    std::optional<bool> package;

    [[nodiscard]] bool applies_to_group(const PackageName& wanted) const {
        return extra.empty() && (group.empty() || wanted.is(group));
    }

    /// Those of `project`, which lies in `folder`. Throws on bad content.
    static std::vector<UvSource> of(const PyProject& project, const base::Path& folder,
                                    const base::Json& workspace_indexes = {});
};

} // namespace rwheel::spec
