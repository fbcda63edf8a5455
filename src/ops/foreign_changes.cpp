#include "ops/foreign_changes.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::ops {

std::string ForeignChange::to_string() const {
    const std::string who = tool.empty() ? "another tool" : tool;
    return is.empty()    ? fmt::format("{} removed {} {}", who, name, was)
           : was.empty() ? fmt::format("{} installed {} {}", who, name, is)
           : was == is   ? fmt::format("{} reinstalled {} {}", who, name, is)
                         : fmt::format("{} replaced {} {} with {}", who, name, was, is);
}

base::Json ForeignChange::to_json() const {
    using base::Json;
    return Json::Object{{"name", name.to_string()},
                        {"was", Json::text_or_null(was)},
                        {"version", Json::text_or_null(is)},
                        {"tool", Json::text_or_null(tool)},
                        {"time", time == 0 ? Json() : Json(time)}};
}

std::vector<ForeignChange> foreign_changes(const env::Installed& installed, const env::State& state) {
    constexpr std::int64_t nanoseconds = 1'000'000'000;
    std::vector<ForeignChange> changes;
    for (const env::Distribution& it : installed.distributions) {
        const auto info = state.history.empty() || it.inherited ? std::nullopt : base::file_info(it.folder);
        const std::string tool = info ? it.installer() : "";
        const auto known = state.packages.find(it.name());
        const bool was_ours = known != state.packages.end() && !known->second.version.empty();
        if (info && tool != env::installer_name &&
            (was_ours || info->modified_ns / nanoseconds > state.history.front().time)) {
            changes.push_back({it.name(), was_ours ? known->second.version : "", it.version().to_string(),
                               base::printable(tool), info->modified_ns / nanoseconds});
        }
    }
    std::ranges::stable_sort(changes, {}, &ForeignChange::time);
    for (const auto& [name, known] : state.packages) {
        if (!known.version.empty() && installed.find(name) == nullptr &&
            std::ranges::count(installed.debris, name, &env::Debris::name) == 0) {
            changes.push_back({name, known.version});
        }
    }
    return changes;
}

} // namespace rwheel::ops
