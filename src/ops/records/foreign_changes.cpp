#include "ops/records/foreign_changes.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// In seconds. An undo or a rollback makes a record's folder anew, but puts back the very files that were in it.
std::optional<std::int64_t> time_of_install(const env::Distribution& it, const env::State& state) {
    constexpr std::int64_t nanoseconds = 1'000'000'000;
    const env::Release release{it.name().to_string(), it.version().to_string()};
    const bool has_come_back = std::ranges::any_of(
        state.history, [&](const env::HistoryEntry& entry) { return base::has(entry.removed, release); });
    const auto info = has_come_back ? base::file_info(it.folder / "INSTALLER") : std::nullopt;
    const auto dated = info ? info : base::file_info(it.folder);
    return dated ? std::optional(dated->modified_ns / nanoseconds) : std::nullopt;
}

} // namespace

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
    std::vector<ForeignChange> changes;
    for (const env::Distribution& it : installed.distributions) {
        const auto time = state.history.empty() || it.inherited ? std::nullopt : time_of_install(it, state);
        const std::string tool = time ? it.installer() : "";
        const auto known = state.packages.find(it.name());
        const bool was_ours = known != state.packages.end() && !known->second.version.empty();
        if (time && tool != env::installer_name && (was_ours || *time > state.history.front().time)) {
            changes.push_back({it.name(), was_ours ? known->second.version : "", it.version().to_string(),
                               base::printable(tool), *time});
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
