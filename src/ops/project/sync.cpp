#include "ops/project/sync.h"

#include "backend/decide/installed_torch.h"
#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "env/python/request.h"
#include "ops/install/install.h"
#include "ops/project/stale_lock.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

constexpr const char* sync_record_name = "project.json";

/// What else decides which packages a project gets.
std::string limits_in(const Request& settings) {
    return fmt::format("{}; {}; {} {} {} {}", base::join(settings.wanted.constraints, ", "),
                       base::join(settings.overrides, ", "), settings.no_dependencies, settings.follows_uv_sources,
                       base::join(settings.without_uv_sources, ","), resolution_name(settings.preference));
}

/// Changes when one of the files does.
std::string stamp_of_files(const std::vector<base::Path>& files) {
    std::string text;
    for (const base::Path& path : files) {
        const base::FileInfo info = base::file_info(path).value_or(base::FileInfo());
        text += fmt::format(" {}:{}", info.size, info.modified_ns);
    }
    return text;
}

std::string held_in(const env::Environment& environment) {
    return base::join(env::State::load(environment).holds, " ");
}

resolver::Preference preference_named(const std::string& name) {
    using enum resolver::Preference;
    return name == resolution_name(Lowest) ? Lowest : name == resolution_name(LowestDirect) ? LowestDirect : Highest;
}

/// Drops those that have come out as locked after all, and gives the others their versions.
std::vector<Departure> settled(std::vector<Departure> departures, const Changes& changes,
                               const env::Installed& installed) {
    for (Departure& departure : departures) {
        const std::string name = departure.name.to_string();
        const auto added = std::ranges::find(changes.install, name, [](const Addition& it) { return it.release.name; });
        const env::Distribution* present = installed.find(departure.name);
        const bool leaves = std::ranges::count(changes.remove, name, &env::Release::name) > 0;
        departure.taken = added != changes.install.end()  ? added->release.version
                          : present != nullptr && !leaves ? present->version().to_string()
                                                          : "";
    }
    std::erase_if(departures, [](const Departure& it) { return it.taken == it.locked; });
    return departures;
}

Shortfall project_shortfall(const Context& context, const Workspace& workspace, const SyncOptions& options,
                            Request settings, const spec::Target& target) {
    const spec::Target wanted = settings.target_from(target);
    ProjectRequest project(context, workspace, options, std::move(settings), wanted);
    for (std::size_t given_up = 0;; ++given_up) {
        try {
            Shortfall shortfall = shortfall_of(context, project.request(), target);
            shortfall.size.second += given_up;
            if (options.follows_pylock && project.pylock() == nullptr && has_only_pylock(workspace)) {
                shortfall = {{shortfall.size.first + 1, shortfall.size.second}, "pylock.toml cannot be followed"};
            }
            shortfall.text = shortfall.text.empty() ? "less of the lock can be kept" : shortfall.text;
            return shortfall;
        } catch (const resolver::NoSolution& failure) {
            if (!project.loosen(failure)) {
                throw;
            }
        }
    }
}

} // namespace

SyncRecord SyncRecord::load(const env::Environment& environment) {
    const base::Json json = base::read_json_or_null(environment.state_folder() / sync_record_name);
    std::vector<base::Path> paths;
    std::ranges::transform(json["local_files"].texts(), std::back_inserter(paths), base::to_path);
    return {json["stamp"].text(),
            json["was_exact"].boolean(),
            json["retargets"].boolean(),
            ProjectParts::from_json(json["parts"]),
            json["gpu"].text(),
            json["machine"],
            preference_named(json["resolution"].text()),
            paths,
            json["held"].text(),
            json["warning"].text()};
}

void SyncRecord::save(const env::Environment& environment) const {
    const base::Json json = base::Json::Object{
        {"stamp", stamp},
        {"was_exact", was_exact},
        {"retargets", retargets},
        {"parts", parts.to_json()},
        {"gpu", gpu},
        {"machine", machine},
        {"resolution", resolution_name(preference)},
        {"local_files", base::Json::array_of(local_files, [](const base::Path& it) { return base::to_text(it); })},
        {"held", held},
        {"warning", warning}};
    base::try_on_disk([&] { base::write_file_atomically(environment.state_folder() / sync_record_name, json.dump()); });
}

bool has_own_torch(const Workspace& workspace) {
    const base::Path venv = workspace.environment_folder();
    const base::Json record = base::read_json_or_null(venv / env::Environment::state_folder_name / sync_record_name);
    const env::State state = env::State::of_venv(venv);
    // With no lock, uv would write one for PyPI's torch.
    const bool is_for_card =
        !backend::Memory::from_json(state.backend).targets.empty() && !base::exists(workspace.root / "uv.lock");
    return record["retargets"].boolean() || state.holds.contains(env::torch_name()) || is_for_card;
}

PythonNeeds python_needs_of(const Workspace& workspace, const SyncOptions& options, const Request& settings,
                            const std::string& asked) {
    return {env::PythonRequest::parse(asked) ? asked : "", workspace.requires_python(),
            [&workspace, options, settings](const Context& quiet, const env::Interpreter& it) {
                return project_shortfall(quiet, workspace, options, settings, it.target);
            },
            settings.retarget == true && asked.empty(),
            asked.empty() ? PythonPin::read(workspace.current, workspace.root) : PythonPin()};
}

SyncResult sync_project(const Context& context, const env::Environment& environment, const Workspace& workspace,
                        const SyncOptions& options, Request settings, const ChangeOptions& change) {
    const SyncRecord last = SyncRecord::load(environment);
    settings.gpu = settings.gpu.empty() ? last.gpu : settings.gpu;
    SyncRecord record{"", settings.exact, settings.retarget.value_or(last.retargets), options.parts, settings.gpu};
    if (!options.sets_resolution && settings.preference == resolver::Preference::Highest &&
        options.lock == SyncOptions::Lock::IfFresh) {
        settings.preference = last.preference;
    }
    record.preference = settings.preference;
    const spec::Target target = settings.target_from(environment.interpreter.target);
    std::string place = base::to_text(workspace.current) + stamp_of_files(workspace.files());
    const std::string asked =
        fmt::format(" {} {} {} {} {} {} {} {} {} {} {}", limits_in(settings), options.adds_limits,
                    options.lock == SyncOptions::Lock::AsItIs, options.follows_pylock && has_only_pylock(workspace),
                    options.prerelease.value_or(""), options.parts.to_json().dump(), options.editable, record.retargets,
                    record.gpu, target, environment.interpreter.fingerprint);
    const auto stamp = [&](const SyncRecord& of) {
        return base::sha256(place + asked + stamp_of_files(of.local_files) + env::Installed::fingerprint(environment))
            .hex();
    };
    const bool asks_for_more = settings.upgrade_requested || !settings.upgrade.names.empty() ||
                               settings.reinstall.all || !settings.reinstall.names.empty() ||
                               options.lock == SyncOptions::Lock::MustBeFresh;
    if (!asks_for_more && (last.was_exact || !settings.exact) && last.stamp == stamp(last) &&
        context.machine_matches(last.machine) && (last.held.empty() || last.held == held_in(environment))) {
        if (settings.exact && !last.warning.empty()) {
            context.reporter().warning(last.warning);
        }
        return {};
    }
    // Or else the versions that are installed would do.
    settings.upgrade.all = settings.preference != last.preference;
    settings.only_plans_locks = change.dry_run;
    // A held torch stays whatever the project says, so the rest must go with it.
    if (record.retargets || (!settings.retarget && env::State::load(environment).holds.contains(env::torch_name()))) {
        settings.retarget = true;
    }
    ProjectRequest project(context, workspace, options, std::move(settings), target,
                           change.dry_run ? nullptr : &environment.interpreter);
    if (options.write_lock) {
        place = base::to_text(workspace.current) + stamp_of_files(workspace.files());
    }
    const env::Installed before = project.departures().empty() ? env::Installed() : env::Installed::scan(environment);
    while (true) {
        try {
            Changes changes = install(context, environment, project.request(), change);
            if (project.pylock() != nullptr) {
                record.warning = base::redacted(project.pylock()->warning(changes, env::Installed::scan(environment)));
            }
            if (!record.warning.empty()) {
                context.reporter().warning(record.warning);
            }
            if (!change.dry_run) {
                record.local_files = project.local_files();
                record.held = held_in(environment);
                record.stamp = stamp(record);
                record.machine = context.machine_stamp();
                record.save(environment);
            }
            std::vector<Departure> departures = settled(project.departures(), changes, before);
            return {std::move(changes), std::move(departures)};
        } catch (const resolver::NoSolution& failure) {
            if (!project.loosen(failure)) {
                throw;
            }
        }
    }
}

} // namespace rwheel::ops
