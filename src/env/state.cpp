#include "env/state.h"

#include "base/format_version.h"
#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "spec/user_requirement.h"

#include <algorithm>
#include <array>
#include <functional>

namespace rwheel::env {
namespace {

using base::Json;

constexpr int state_format = 1;
constexpr const char* project_file_name = "project.json";
constexpr const char* failures_file_name = "uncured.json";
constexpr std::array<std::string_view, 3> outcome_names{"committed", "rolled-back", "undone"};

std::vector<Release> releases_from(const Json& json) {
    std::vector<Release> releases;
    for (const Json& item : json.items()) {
        releases.push_back({item["name"].text(), item["version"].text()});
    }
    return releases;
}

std::optional<std::string> former_venv_of(const Json& entry) {
    // Release 0.2.0 began a new history with the switch, and noted no folder.
    const bool is_switch = !entry["former_venv"].is_null() ||
                           (entry["id"].integer() == 1 && entry["command"].text().starts_with("python switch"));
    const std::string folder = entry["former_venv"].text();
    return is_switch ? std::optional(folder.find_first_of("/\\.:") == std::string::npos ? folder : "") : std::nullopt;
}

spec::PackageName name_from(std::string_view text) {
    return spec::PackageName::parse(text).value();
}

std::set<spec::PackageName> names_from(const Json& json) {
    std::set<spec::PackageName> names;
    std::ranges::transform(json.texts(), std::inserter(names, names.end()), name_from);
    return names;
}

Json names_to_json(const std::set<spec::PackageName>& names) {
    return Json::array_of(names, std::mem_fn(&spec::PackageName::to_string));
}

std::optional<PendingChecks> pending_from(const Json& json) {
    const std::vector<std::string> modules = json["former_modules"].texts();
    return json.is_null() ? std::nullopt
                          : std::optional(PendingChecks{names_from(json["requested"]),
                                                        names_from(json["orphans"]),
                                                        names_from(json["lost_data"]),
                                                        {modules.begin(), modules.end()}});
}

HistoryEntry entry_from(const Json& json) {
    const auto outcome = std::ranges::find(outcome_names, json["outcome"].text()) - outcome_names.begin();
    return {.id = json["id"].integer(),
            .time = json["time"].integer(),
            .command = json["command"].text(),
            .owner = json["owner"].text(),
            .outcome = static_cast<HistoryEntry::Outcome>(std::min<std::ptrdiff_t>(outcome, 2)),
            .installed = releases_from(json["install"]),
            .removed = releases_from(json["remove"]),
            .reason = json["reason"].text(),
            .undoes = json["undoes"].integer(),
            .replaced_bytes = static_cast<std::uint64_t>(json["replaced_bytes"].integer()),
            .work_folder = json["work_folder"].text(),
            .former_venv = former_venv_of(json),
            .pending = pending_from(json["pending"]),
            .mends = json["mends"].integer()};
}

State state_from(const Json& json, const base::Path& folder) {
    const bool is_whole = !json["project"].is_null();
    State state{.backend = json["backend"],
                .mask = gpu::Mask::from_json(json["mask"]),
                .mask_is_off = json["mask_is_off"].boolean(),
                .project = is_whole ? json["project"] : base::read_json_or_null(folder / project_file_name),
                .failures = is_whole ? json["failures"] : base::read_json_or_null(folder / failures_file_name)};
    state.holds = names_from(json["holds"]);
    for (const auto& [name, requests] : json["requested"].members()) {
        for (const Json& request : requests.items()) {
            state.requested[name_from(name)].push_back(
                {request["requirement"].text(), request["origin"].text(), request["owner"].text()});
        }
    }
    for (const Json& bound : json["bounds"].items()) {
        state.bounds.push_back({name_from(bound["of"].text()), spec::Version::parse(bound["version"].text()).value(),
                                spec::Requirement::parse(bound["requirement"].text()).value(), bound["adds"].boolean(),
                                bound["reason"].text()});
    }
    for (const auto& [name, known] : json["packages"].members()) {
        state.packages.emplace(name_from(name), Provenance{known["version"].text(), known["sha256"].text(),
                                                           known["choice"], known["verification"].text(),
                                                           known["verified_at"].integer(), known["extension"]});
    }
    std::ranges::transform(json["history"].items(), std::back_inserter(state.history), entry_from);
    for (const auto& [owner, moves] : json["older_moves"].members()) {
        for (const auto& [name, move] : moves.members()) {
            state.older_moves[owner].emplace(name_from(name), Move{move["was"].text(), move["is"].text()});
        }
    }
    return state;
}

} // namespace

std::string UserRequest::source() const {
    if (owner.empty()) {
        return origin;
    }
    const std::size_t colon = origin.rfind(':');
    const bool is_in_file = origin != spec::Origin().to_string();
    const bool has_line = colon != std::string::npos && base::parse_unsigned(origin.substr(colon + 1));
    return is_in_file ? owner + (has_line ? origin.substr(colon) : "") : fmt::format("{} in {}", origin, owner);
}

Json Release::to_json() const {
    return Json::Object{{"name", name}, {"version", version}};
}

std::set<spec::PackageName> HistoryEntry::names() const {
    std::set<spec::PackageName> all;
    for (const auto* releases : {&installed, &removed}) {
        for (const Release& release : *releases) {
            all.insert(name_from(release.name));
        }
    }
    return all;
}

Json HistoryEntry::to_json() const {
    Json json = Json::Object{{"id", id},
                             {"time", time},
                             {"command", command},
                             {"owner", owner},
                             {"outcome", outcome_names.at(static_cast<std::size_t>(outcome))},
                             {"install", Json::array_of(installed, std::mem_fn(&Release::to_json))},
                             {"remove", Json::array_of(removed, std::mem_fn(&Release::to_json))},
                             {"reason", reason},
                             {"undoes", undoes},
                             {"replaced_bytes", replaced_bytes},
                             {"work_folder", work_folder},
                             {"former_venv", former_venv ? Json(*former_venv) : Json()}};
    if (mends != 0) {
        json.set("mends", mends);
    }
    if (pending) {
        json.set("pending", Json::Object{{"requested", names_to_json(pending->requested)},
                                         {"orphans", names_to_json(pending->orphans)},
                                         {"lost_data", names_to_json(pending->lost_data)},
                                         {"former_modules", Json::array_of(pending->former_modules, std::identity())}});
    }
    return json;
}

void add_moves(const HistoryEntry& entry, Moves& moves) {
    if (!entry.stands() || entry.former_venv) {
        return;
    }
    const auto version_among = [](const std::vector<Release>& releases, const spec::PackageName& name) {
        const auto found = std::ranges::find(releases, name.to_string(), &Release::name);
        return found != releases.end() ? found->version : "";
    };
    for (const spec::PackageName& name : entry.names()) {
        auto& own = moves[entry.owner];
        Move& move = own.try_emplace(name, Move{version_among(entry.removed, name)}).first->second;
        move.is = version_among(entry.installed, name);
        if (move.was == move.is) {
            own.erase(name);
        }
    }
    std::erase_if(moves, [](const auto& it) { return it.second.empty(); });
}

base::Path State::file_of(const Environment& environment) {
    return environment.state_folder() / file_name;
}

State State::load(const Environment& environment) {
    return read(file_of(environment));
}

State State::of_venv(const base::Path& venv) {
    return read(venv / Environment::state_folder_name / file_name);
}

State State::read(const base::Path& file) {
    if (!base::exists(file)) {
        State empty = state_from({}, file.parent_path());
        empty.project = empty.project.is_null() ? State().project : empty.project;
        return empty;
    }
    const auto json = Json::parse(base::read_text_file(file));
    const std::int64_t format = json ? (*json)["version"].integer() : 0;
    const auto damaged = [&] {
        return base::bad_input(fmt::format("`{}` is damaged", base::to_text(file)),
                               "remove that file: the packages stay, and only holds and history are lost");
    };
    if (format < 1) {
        throw damaged();
    }
    base::require_known_format(file, format, state_format);
    try {
        return state_from(*json, file.parent_path());
    } catch (const base::Error&) {
        throw damaged();
    }
}

void State::save(const Environment& environment) const {
    write(file_of(environment));
}

void State::write(const base::Path& file) const {
    base::write_file_atomically(file, to_json().dump(), base::Durability::Synced);
    for (const char* name : {project_file_name, failures_file_name}) {
        base::try_on_disk([&] { base::remove_file(file.parent_path() / name); });
    }
}

Json State::to_json() const {
    Json::Object requests;
    const auto request_to_json = [](const UserRequest& request) {
        return Json::Object{{"requirement", request.requirement}, {"origin", request.origin}, {"owner", request.owner}};
    };
    const auto bound_to_json = [](const LearnedBound& bound) {
        return Json::Object{{"of", bound.of.to_string()},
                            {"version", bound.version.to_string()},
                            {"requirement", bound.requirement.to_string()},
                            {"adds", bound.adds},
                            {"reason", bound.reason}};
    };
    for (const auto& [name, asked] : requested) {
        requests.emplace_back(name.to_string(), Json::array_of(asked, request_to_json));
    }
    Json::Object provenances;
    for (const auto& [name, known] : packages) {
        provenances.emplace_back(name.to_string(), Json::Object{{"version", known.version},
                                                                {"sha256", known.sha256},
                                                                {"choice", known.choice},
                                                                {"verification", known.verification},
                                                                {"verified_at", known.verified_at},
                                                                {"extension", known.extension}});
    }
    Json::Object older;
    for (const auto& [owner, moves] : older_moves) {
        Json::Object by_name;
        for (const auto& [name, move] : moves) {
            by_name.emplace_back(name.to_string(), Json::Object{{"was", move.was}, {"is", move.is}});
        }
        older.emplace_back(owner, std::move(by_name));
    }
    return Json::Object{
        {"version", state_format},
        {"backend", backend},
        {"holds", names_to_json(holds)},
        {"requested", Json(std::move(requests)).with_texts(base::redacted)},
        {"bounds", Json::array_of(bounds, bound_to_json).with_texts(base::redacted)},
        {"packages", Json(std::move(provenances)).with_texts(base::redacted)},
        {"mask", mask ? mask->to_json() : Json()},
        {"mask_is_off", mask_is_off},
        {"project", project.is_null() ? State().project : project},
        {"failures", failures.with_texts(base::redacted)},
        {"older_moves", std::move(older)},
        {"history", Json::array_of(history, std::mem_fn(&HistoryEntry::to_json)).with_texts(base::redacted)}};
}

std::vector<HistoryEntry> State::unjudged() const {
    const auto first = std::ranges::find_if(history, [](const HistoryEntry& it) { return it.pending && it.stands(); });
    std::vector<HistoryEntry> entries;
    std::copy_if(first, history.end(), std::back_inserter(entries), std::mem_fn(&HistoryEntry::stands));
    return entries;
}

const Provenance* State::provenance_of(const spec::PackageName& name, const spec::Version& version) const {
    const auto found = packages.find(name);
    return found != packages.end() && found->second.version == version.to_string() ? &found->second : nullptr;
}

void State::record(HistoryEntry entry) {
    constexpr std::size_t longest_history = 100;
    entry.id = next_id();
    entry.time = base::unix_time();
    history.push_back(std::move(entry));
    if (history.size() > longest_history) {
        add_moves(history.front(), older_moves);
        history.erase(history.begin());
    }
}

} // namespace rwheel::env
