#include "env/transaction/journal.h"

#include "base/format_version.h"
#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "env/packages/paths.h"

#include <algorithm>

namespace rwheel::env {
namespace {

using base::Json;

constexpr int journal_format = 1;

Json swap_to_json(const Swap& swap) {
    return Json::Object{{"path", swap.path}, {"leaves", swap.leaves}, {"arrives", swap.arrives}};
}

} // namespace

base::Path Journal::file_of(const Environment& environment) {
    return environment.state_folder() / "journal.json";
}

std::optional<Journal> Journal::read(const Environment& environment) {
    const auto text = base::read_file_if_present(file_of(environment));
    return text ? std::optional(parse(*text, environment)) : std::nullopt;
}

Journal Journal::parse(std::string_view text, const Environment& environment) {
    const base::Path file = file_of(environment);
    const auto parsed = Json::parse(text);
    const Json json = parsed ? *parsed : Json();
    base::require_known_format(file, json["version"].integer(), journal_format);

    Journal journal{json["id"].integer(), json["folder"].text()};
    for (const Json& swap : json["swaps"].items()) {
        journal.swaps.push_back({swap["path"].text(), swap["leaves"].boolean(), swap["arrives"].boolean()});
    }
    const auto is_inside = [&](const Swap& swap) { return locate_recorded(environment, "", swap.path) == swap.path; };
    if (journal.id < 1 || !is_inside({journal.folder}) || !std::ranges::all_of(journal.swaps, is_inside)) {
        throw base::bad_input(
            fmt::format("`{}` is damaged, so an unfinished change cannot be reverted", base::to_text(file)),
            "remove that file, then run `rwheel doctor --fix`");
    }
    return journal;
}

std::string Journal::to_string() const {
    const Json json = Json::Object{
        {"version", journal_format}, {"id", id}, {"folder", folder}, {"swaps", Json::array_of(swaps, swap_to_json)}};
    return json.dump();
}

base::Path Journal::work_folder(const Environment& environment) const {
    return work_root(environment) / base::to_path(folder);
}

void Journal::write(const Environment& environment) const {
    base::write_file_atomically(file_of(environment), to_string(), base::Durability::Synced);
}

base::Path work_root(const Environment& environment) {
    return environment.state_folder() / "work";
}

} // namespace rwheel::env
