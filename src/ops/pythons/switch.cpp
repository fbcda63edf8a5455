#include "ops/pythons/switch.h"

#include "base/fs/file_lock.h"
#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "env/transaction/environment_lock.h"
#include "env/venv/venv.h"
#include "env/venv/venv_config.h"
#include "env/venv/venv_contents.h"
#include "ops/install/install.h"
#include "ops/pythons/choice.h"

#include <algorithm>
#include <array>

namespace rwheel::ops {
namespace {

/// Holds the old venv during a switch, so one that is found was left by a switch that was cut short.
constexpr const char* parked_name = ".rwheel-switching";
constexpr std::array venv_parts{
    "bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", env::Environment::state_folder_name, "pyvenv.cfg"};

base::Path free_folder(const base::Path& venv) {
    base::Path folder = venv / "previous";
    for (int i = 2; base::exists(folder); ++i) {
        folder = venv / fmt::format("previous-{}", i);
    }
    return folder;
}

void move_parts(const base::Path& venv, const base::Path& to) {
    base::create_directories(to);
    for (const char* part : venv_parts) {
        if (base::entry_info(venv / part)) {
            base::rename(venv / part, to / part);
        }
    }
}

void park(const base::Path& venv) {
    const auto lock = base::FileLock::acquire(venv / env::EnvironmentLock::uv_lock_name);
    move_parts(venv, venv / parked_name);
}

/// `was_in_use`: the new venv has been left standing, so it may hold a user's files by now.
void unpark(const base::Path& venv, bool was_in_use) {
    const base::Path parked = venv / parked_name;
    // It goes last and comes back first, so with it there, all else in the venv is new.
    if (base::exists(parked / env::VenvConfig::filename)) {
        const base::Path aside = free_folder(venv);
        move_parts(venv, aside);
        if (!was_in_use) {
            base::try_remove_tree(aside);
        }
        base::rename(parked / env::VenvConfig::filename, venv / env::VenvConfig::filename);
    }
    for (const base::DirectoryEntry& entry : base::list_directory(parked)) {
        base::rename(parked / base::to_path(entry.name), venv / base::to_path(entry.name));
    }
    base::remove_directory_if_empty(parked);
}

void require_own_folder(const base::Path& venv) {
    if (!env::VenvConfig::read(venv)) {
        throw base::bad_input(
            fmt::format("`{}` is not a venv, and only a venv can change its Python", base::to_text(venv)),
            "make one with `rwheel venv`, and install `rwheel freeze`'s list into it");
    }
    for (const char* sign : {".git", "pyproject.toml", "setup.py", "requirements.txt"}) {
        if (base::exists(venv / sign)) {
            throw base::bad_input(fmt::format("the venv shares `{}` with a project", base::to_text(venv)),
                                  "make one in a folder of its own with `rwheel venv`");
        }
    }
}

env::Installed installed_in(const base::Path& site, const env::Interpreter& interpreter) {
    return env::Installed::scan(env::Environment::in_folder(interpreter, site));
}

/// What was asked for, and what nothing else needs, which is all that is known of another tool's installs.
Request request_again(const Context& context, const base::Path& venv, const env::State& state,
                      const env::Interpreter& interpreter, Request request) {
    std::map<spec::PackageName, env::Distribution> present;
    std::set<spec::PackageName> needed;
    for (const base::Path& site : env::venv_sites(venv)) {
        for (const env::Distribution& it : installed_in(site, interpreter).distributions) {
            present.insert_or_assign(it.name(), it);
            for (const spec::Requirement& need : it.metadata.requirements) {
                if (need.marker.evaluate(interpreter.target.markers())) {
                    needed.insert(need.name);
                }
            }
        }
    }
    for (const auto& [name, it] : present) {
        const bool is_torch_part = context.catalogue().is_exclusive(name) && name != env::torch_name() &&
                                   !context.catalogue().is_built_with_torch(name);
        const auto asked = state.requested.find(name);
        request.preferences.emplace(name, it.version());
        if (it.direct_url && !it.direct_url->is_wheel()) {
            request.wanted.requirements.push_back({.name = name, .source = it.direct_url});
        } else if (asked != state.requested.end()) {
            for (const env::UserRequest& each : asked->second) {
                const auto line = spec::UserRequirement::parse(each.requirement);
                // A wheel that was named by its file is most often for the old Python alone.
                const bool is_usable = line && (!line->source || line->source->filename().ends_with("-any.whl"));
                request.wanted.requirements.push_back(is_usable ? *line : spec::UserRequirement{.name = name});
                request.wanted.requirements.back().origin = {base::is_file(base::to_path(each.owner)) ? each.owner
                                                                                                      : ""};
            }
        } else if (!needed.contains(name) && !it.satisfied_by && !is_torch_part) {
            request.wanted.requirements.push_back({.name = name});
        }
        if (state.holds.contains(name)) {
            request.wanted.constraints.push_back({.name = name, .specifier = spec::SpecifierSet::pin(it.version())});
        }
    }
    return request;
}

} // namespace

Switched switch_python(const Context& context, const base::Path& venv, const std::string& version, Request settings,
                       const ChangeOptions& options) {
    std::optional<base::FileLock> lock;
    if (!options.dry_run && (env::VenvConfig::read(venv) || base::exists(venv / parked_name))) {
        // A second switch would take this one for one that was cut short.
        lock.emplace(base::FileLock::acquire(venv / ".rwheel-switch.lock"));
        unpark(venv, true);
    }
    require_own_folder(venv);
    const env::State old = env::State::of_venv(venv);
    const auto shortfall = [&](const Context& quiet, const env::Interpreter& it) {
        return shortfall_of(quiet, request_again(quiet, venv, old, it, settings), it.target);
    };
    const env::Interpreter found = choose_python(context, {version, {}, shortfall}, options.dry_run);
    const env::Interpreter interpreter =
        found.venv ? env::Interpreter::query(found.base_executable, context.cache()) : found;
    const Request request = request_again(context, venv, old, interpreter, std::move(settings));
    const env::VenvConfig config = *env::VenvConfig::read(venv);
    const env::VenvOptions venv_options{.existing = env::VenvOptions::Existing::Keep,
                                        .system_site_packages = config.is_true("include-system-site-packages"),
                                        .relocatable = config.is_true("relocatable")};
    if (options.dry_run) {
        const env::Environment planned = env::planned_venv(interpreter, venv / parked_name, venv_options);
        return {env::planned_venv(interpreter, venv, venv_options), install(context, planned, request, options)};
    }
    try {
        park(venv);
        const env::Environment environment = env::create_venv(interpreter, venv, venv_options);
        env::State{.backend = old.backend, .mask_is_off = old.mask_is_off}.save(environment);
        Changes changes = install(context, environment, request, options);
        env::State state = env::State::load(environment);
        state.holds = old.holds;
        state.save(environment);
        const base::Path kept = free_folder(venv);
        base::rename(venv / parked_name, kept);
        return {environment, std::move(changes), kept};
    } catch (const base::Error&) {
        const base::DeferredInterrupts deferred;
        unpark(venv, false);
        throw;
    }
}

bool is_half_switched(const env::Environment& environment) {
    return base::exists(environment.root() / parked_name);
}

std::optional<base::Path> stranded_site(const env::Environment& environment) {
    if (environment.kind != env::Environment::Kind::Venv || base::exists(environment.scheme.purelib)) {
        return std::nullopt;
    }
    const std::vector<base::Path> sites = env::venv_sites(environment.root());
    const auto used =
        std::ranges::find_if(sites, [](const base::Path& site) { return !base::list_directory(site).empty(); });
    return used == sites.end() ? std::nullopt : std::optional(*used);
}

} // namespace rwheel::ops
