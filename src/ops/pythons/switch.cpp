#include "ops/pythons/switch.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/paths.h"
#include "env/python/discovery.h"
#include "env/transaction/python_switch.h"
#include "env/venv/venv.h"
#include "env/venv/venv_config.h"
#include "env/venv/venv_contents.h"
#include "ops/change/as_before.h"
#include "ops/change/locked_environment.h"
#include "ops/install/holds.h"
#include "ops/install/install.h"
#include "ops/pythons/choice.h"
#include "ops/pythons/users_files.h"
#include "ops/records/former_venv.h"
#include "ops/shim/pip_shim.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

namespace python_switch = env::python_switch;

void require_own_folder(const base::Path& venv) {
    if (!env::VenvConfig::read(venv) && !python_switch::is_open(venv)) {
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

/// `interpreter` is any of this system.
void recover_venv(const base::Path& venv, const env::Interpreter& interpreter, base::Reporter& reporter) {
    env::recover(FormerVenv::environment_of(venv, interpreter), env::State::of_venv(venv), reporter);
}

std::vector<env::Release> releases_in(const env::Installed& installed) {
    std::vector<env::Release> releases;
    for (const env::Distribution& it : installed.distributions) {
        if (!it.inherited) {
            releases.push_back({it.name().to_string(), it.version().to_string()});
        }
    }
    return releases;
}

/// `state` is that of the new venv. What the user asked for, and who, is the old one's to say.
env::State state_after_switch(env::State state, const env::State& old, const env::Installed& installed,
                              env::HistoryEntry entry) {
    const auto is_gone = [&](const auto& it) { return installed.find(it.first) == nullptr; };
    state.holds = old.holds;
    state.requested = old.requested;
    std::erase_if(state.requested, is_gone);
    std::erase_if(state.bounds, [&](const env::LearnedBound& it) { return !state.provenance_of(it.of, it.version); });
    state.older_moves = old.older_moves;
    for (const env::HistoryEntry& earlier : old.history) {
        env::add_moves(earlier, state.older_moves);
    }
    for (auto& [owner, moves] : state.older_moves) {
        for (auto& [name, move] : moves) {
            const env::Distribution* now = installed.find(name);
            if (now != nullptr && std::ranges::count(entry.removed, env::Release{name.to_string(), move.is}) > 0) {
                move.is = now->version().to_string();
            }
        }
    }
    state.history.clear();
    state.record(std::move(entry));
    return state;
}

/// The user is invited to take from the old venv, and to delete it.
void require_whole(const FormerVenv& former, const env::HistoryEntry& entry) {
    for (const env::Release& release : entry.removed) {
        const env::Distribution* it = former.installed.find(*spec::PackageName::parse(release.name));
        const auto is_gone = [&](const wheel::RecordEntry& row) {
            return !base::contains(row.path, env::bytecode_folder) &&
                   !base::entry_info(it->site() / base::to_path(row.path));
        };
        if (it == nullptr || std::ranges::any_of(it->files(), is_gone)) {
            throw base::not_found(fmt::format("cannot undo `{}`: files of {} are missing from {}", entry.command,
                                              release, base::to_text(former.environment.root())),
                                  "go back with `rwheel python switch`, and the version of the earlier Python");
        }
    }
}

class PythonSwitch {
public:
    PythonSwitch(const Context& context, const base::Path& venv, Request settings, const ChangeOptions& options)
        : context_(context), venv_(venv), settings_(std::move(settings)), options_(options) {}

    Switched run(const std::string& version) {
        const auto shortfall = [&](const Context& quiet, const env::Interpreter& it) {
            return shortfall_of(quiet, former(it).request_again(quiet, settings_, it.target), it.target);
        };
        const env::Interpreter found = choose_python(context_, {version, {}, shortfall}, options_.dry_run);
        const env::Interpreter interpreter =
            found.venv ? env::Interpreter::query(found.base_executable, context_.cache()) : found;
        const FormerVenv& old = former(interpreter);
        Request request = old.request_again(context_, settings_, interpreter.target);
        const env::VenvConfig config = *env::VenvConfig::read(venv_);
        const auto prompt = config.values.find("prompt");
        const env::VenvOptions kind{.existing = env::VenvOptions::Existing::Keep,
                                    .prompt =
                                        prompt != config.values.end() ? std::optional(prompt->second) : std::nullopt,
                                    .system_site_packages = config.is_true("include-system-site-packages"),
                                    .relocatable = config.is_true("relocatable")};
        const std::string name = python_switch::free_name(venv_);
        if (kind.system_site_packages) {
            // The new Python's own copy of a package is no substitute for the venv's.
            for (const env::Distribution& it : old.installed.distributions) {
                if (!it.inherited) {
                    request.goal.reinstall.names.insert(it.name());
                }
            }
        }
        if (options_.dry_run) {
            const env::Environment empty = env::planned_venv(interpreter, venv_ / base::to_path(name), kind);
            return {env::planned_venv(interpreter, venv_, kind), fill(empty, request)};
        }
        const auto shim = pip_shim_settings(old.environment);
        UsersFiles users_files(old.environment);

        const base::Path parked = python_switch::park(venv_);
        const env::Environment environment = env::create_venv(interpreter, venv_, kind);
        if (shim) {
            // A launcher's pip then waits for the lock, and after a kill it is the command that recovers.
            install_pip_shim(environment, *shim);
        }
        Changes changes = fill(environment, request);
        users_files.carry(parked, environment);
        const env::Installed installed = env::Installed::scan(environment);
        const env::State state = state_after_switch(env::State::load(environment), old.state, installed,
                                                    {.command = context_.options().command_line,
                                                     .installed = releases_in(installed),
                                                     .removed = changes.remove,
                                                     .former_venv = name});
        state.save(environment);
        env::recover(environment, state, context_.reporter());
        python_switch::commit(venv_, name);
        users_files.tell(venv_ / base::to_path(name), context_.reporter());
        return {environment, std::move(changes), venv_ / base::to_path(name)};
    }

    /// Puts the old venv back, if it has left.
    void roll_back() const {
        python_switch::revert(venv_);
        if (former_) {
            recover_venv(venv_, former_->environment.interpreter, context_.reporter());
        }
    }

private:
    const FormerVenv& former(const env::Interpreter& interpreter) {
        if (!former_) {
            if (!options_.dry_run) {
                recover_venv(venv_, interpreter, context_.reporter());
            }
            former_ = FormerVenv::read(venv_, interpreter);
            former_->add_inherited(context_.cache());
            variants_ = variants_in_force(*former_, context_.catalogue());
        }
        return *former_;
    }

    [[nodiscard]] Changes fill(const env::Environment& environment, const Request& request) const {
        const env::State& old = former_->state;
        LockedEnvironment place(context_, environment, options_,
                                {.backend = old.backend,
                                 .holds = variants_,
                                 .bounds = old.bounds,
                                 .mask_is_off = old.mask_is_off,
                                 .project = old.project});
        if (!options_.dry_run) {
            place.state.save(environment);
        }
        Changes changes = reach(place, request);
        changes.remove = releases_in(former_->installed);
        return changes;
    }

    const Context& context_;
    const base::Path& venv_;
    Request settings_;
    const ChangeOptions& options_;
    std::optional<FormerVenv> former_;
    env::Names variants_;
};

} // namespace

Switched switch_python(const Context& context, const base::Path& venv, const std::string& version, Request settings,
                       const ChangeOptions& options) {
    require_own_folder(venv);
    PythonSwitch change(context, venv, std::move(settings), options);
    if (options.dry_run) {
        if (!env::EnvironmentLock::settle_python(venv, false, context.reporter())) {
            throw base::bad_input("this venv's Python is being changed", "run the command again once that has ended");
        }
        return change.run(version);
    }
    const env::EnvironmentLock lock(venv, context.reporter());
    try {
        python_switch::begin(venv);
        return change.run(version);
    } catch (const base::Error&) {
        if (const auto failure = base::try_on_disk([&] { change.roll_back(); })) {
            context.reporter().warning(
                fmt::format("{}; the next rwheel command will put the venv back", failure->message()));
        }
        throw;
    }
}

Changes undo_switch(LockedEnvironment& place, const env::HistoryEntry& entry) {
    const base::Path& venv = place.environment.root();
    const base::Path kept = venv / base::to_path(*entry.former_venv);
    const auto python = env::python_in(kept);
    if (!python || !base::is_file(*python) ||
        !base::is_directory(base::to_path(env::VenvConfig::read(kept)->values["home"]))) {
        throw base::not_found(fmt::format("cannot undo `{}`: the Python that the venv had is gone", entry.command),
                              "install that again, or choose another with `rwheel python switch`");
    }
    FormerVenv former = FormerVenv::read(kept, place.environment.interpreter);
    require_whole(former, entry);
    Changes changes{.remove = releases_in(place.installed)};
    for (const env::Release& release : changes.remove) {
        const spec::PackageName name = *spec::PackageName::parse(release.name);
        if (!base::has(entry.installed, release)) {
            throw base::bad_input(
                fmt::format("cannot undo `{}`: another tool has since installed {}", entry.command, release),
                fmt::format("first run `pip uninstall {}`, or choose a Python with `rwheel python switch`", name));
        }
        if (!base::has(entry.removed, release)) {
            require_not_held(name, place.state, fmt::format("`{}`", entry.command));
        }
    }
    for (const env::Release& release : releases_in(former.installed)) {
        changes.install.push_back({release});
    }
    place.context.reporter().note(fmt::format("undoing `{}`", entry.command));
    if (place.options.dry_run) {
        return changes;
    }
    if (former.state.holds != place.state.holds) {
        former.state.holds = place.state.holds;
        former.state.write(kept / env::Environment::state_folder_name / env::State::file_name);
    }
    python_switch::reopen(venv, *entry.former_venv);
    // It is done as far as any later command can tell.
    if (const auto failure = base::try_on_disk([&] {
            python_switch::revert(venv);
            recover_venv(venv, place.environment.interpreter, place.context.reporter());
        })) {
        place.context.reporter().warning(
            fmt::format("{}; the next rwheel command will put the venv in order", failure->message()));
    }
    place.context.reporter().step("The venv has its earlier Python again");
    return changes;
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
