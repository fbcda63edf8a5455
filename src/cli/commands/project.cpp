#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/changes_report.h"
#include "cli/program_run.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "cli/settings/uv_settings.h"
#include "cli/uv_projects.h"
#include "env/python/discovery.h"
#include "env/venv/venv_config.h"
#include "ops/project/sync.h"
#include "ops/pythons/switch.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

std::optional<ops::Workspace> enter_workspace(Session& session) {
    const auto named = session.settings().find(flags::project);
    auto workspace = ops::Workspace::find(named ? base::absolute_path(named->path()) : base::current_directory());
    if (workspace && session.dialect() == Dialect::Native && workspace->declares_nothing()) {
        return std::nullopt;
    }
    if (workspace) {
        session.enter_workspace(workspace->root);
    }
    return workspace;
}

ops::SyncOptions sync_options(const Session& session, const ops::Workspace& workspace) {
    const Settings& settings = session.settings();
    using enum ops::SyncOptions::Lock;
    ops::ProjectParts parts{.extras = names_of(settings, flags::extra),
                            .all_extras = settings.is_on(flags::all_extras),
                            .without_extras = names_of(settings, flags::no_extra),
                            .groups = names_of(settings, flags::group),
                            .without_groups = names_of(settings, flags::no_group),
                            .all_groups = settings.is_on(flags::all_groups),
                            .default_groups = !settings.is_on(flags::no_default_groups),
                            .only_groups = settings.find(flags::only_group).has_value(),
                            .packages = names_of(settings, flags::member),
                            .all_packages = settings.is_on(flags::all_members),
                            .not_installed = names_of(settings, flags::no_install_package),
                            .installs_project = !settings.is_on(flags::no_install_project)};
    parts.groups.merge(names_of(settings, flags::only_group));
    const spec::PackageName dev = *spec::PackageName::parse("dev");
    const auto no_dev = settings.find(flags::no_dev);
    const auto has_dev = [&](const ops::Project& it) {
        return it.folder == workspace.current && ops::groups_in(it.file).contains(dev);
    };
    if (no_dev && no_dev->boolean()) {
        parts.without_groups.insert(dev);
    } else if (((no_dev && no_dev->rank == Rank::Flag) || settings.is_on(flags::dev)) && parts.packages.empty() &&
               std::ranges::any_of(workspace.projects, has_dev)) {
        parts.groups.insert(dev);
    }
    const auto is_typed = [&](const Option& option) {
        const auto value = settings.find(option);
        return value && value->rank == Rank::Flag;
    };
    return {std::move(parts),
            settings.is_on(flags::frozen)   ? AsItIs
            : settings.is_on(flags::locked) ? MustBeFresh
                                            : IfFresh,
            !settings.is_on(flags::no_editable),
            is_typed(flags::constraint) || is_typed(flags::override_file) || is_typed(flags::exclude_file),
            session.dialect() == Dialect::Native,
            session.command().name == "sync" || settings.find(flags::resolution).has_value(),
            base::to_lower(settings.text(flags::prerelease))};
}

/// `setup` takes a later Python than a repository allows if none that it allows has a torch for the card.
bool is_allowed_python(const ops::Workspace& workspace, const env::Environment& environment) {
    const spec::Version& python = environment.interpreter.target.python();
    return workspace.requires_python().contains(python) ||
           (spec::supports_python(workspace.requires_python(), python) &&
            ops::LastSync::from_json(env::State::load(environment).project).adapts);
}

/// A project that is retargeted may have needed another Python than its pin names.
bool has_wanted_python(const ops::Context& context, const ops::Workspace& workspace,
                       const env::Environment& environment, const std::string& asked) {
    const env::Interpreter& own = environment.interpreter;
    return is_allowed_python(workspace, environment) && env::fits_version_request(own.target, asked) &&
           (!asked.empty() || ops::PythonPin::read(workspace.current, workspace.root).is_met_by(context, own) ||
            ops::LastSync::from_json(env::State::load(environment).project).retargets);
}

void require_fitting_python(Session& session, const ops::Workspace& workspace, const env::Environment& environment,
                            const std::string& asked) {
    if (session.settings().find(flags::python_version)) {
        return;
    }
    const ops::Context context = session.context();
    const spec::Version& python = environment.interpreter.target.python();
    const ops::PythonPin pin = ops::PythonPin::read(workspace.current, workspace.root);
    const auto advice = [&] {
        const std::string root = base::to_text(environment.root());
        const std::string version = !asked.empty()
                                        ? (asked.find_first_of("<>*") == std::string::npos ? asked : '"' + asked + '"')
                                    : pin.wanted.empty() ? "VERSION"
                                                         : pin.version_to_type(context);
        return version.empty() ? fmt::format("move \"{}\" away to have it made anew", root)
                               : fmt::format("`rwheel python switch {} --python \"{}\"` moves it", version, root);
    };
    const bool is_as_asked = env::fits_version_request(environment.interpreter.target, asked);
    if (!is_as_asked || !is_allowed_python(workspace, environment)) {
        throw base::bad_input(fmt::format("the project's environment has Python {}, but it needs {}", python,
                                          is_as_asked ? workspace.requires_python().to_string() : asked),
                              advice());
    }
    if (!has_wanted_python(context, workspace, environment, asked)) {
        session.console().warning(fmt::format("the environment has Python {}, and .python-version says {}; {}", python,
                                              pin.wanted, advice()));
    }
}

/// Where `setup` has put the application that the project is, if not where uv would.
std::optional<base::Path> application_environment(const Session& session, const ops::Workspace& workspace) {
    const bool is_named = !base::variable("UV_PROJECT_ENVIRONMENT").value_or("").empty();
    const auto folder =
        session.dialect() == Dialect::Native && !is_named ? ops::setup_environment_in(workspace.root) : std::nullopt;
    return folder == workspace.environment_folder() ? std::nullopt : folder;
}

/// An active venv is most often another project's, and a sync would empty it.
env::Environment project_environment(Session& session, const ops::Workspace& workspace) {
    const Settings& settings = session.settings();
    const ops::Context context = session.context();
    const ops::EnvironmentChoice choice = session.environment_choice();
    const std::string active = settings.is_on(flags::active) ? base::variable("VIRTUAL_ENV").value_or("") : "";
    const base::Path folder = active.empty()
                                  ? application_environment(session, workspace).value_or(workspace.environment_folder())
                                  : base::absolute_path(base::to_path(active));
    const bool is_version = env::is_version_request(choice.python);
    const std::string asked = is_version ? choice.python : "";
    std::optional<env::Interpreter> named =
        is_version ? std::nullopt : std::optional(env::find_interpreter(choice.python, context.cache()));
    // A variable or a file says only which Python to take, as in uv: its venv is most often another project's too.
    const auto python = settings.find(flags::python);
    const bool names_environment =
        named && named->venv && session.dialect() == Dialect::Native && python && python->rank == Rank::Flag;
    if (names_environment || env::python_in(folder) || env::VenvConfig::read(folder)) {
        const base::Path root = names_environment ? *named->venv : folder;
        env::Environment environment = session.use_environment(ops::open_environment(
            context, {.python = base::to_text(env::python_in(root).value_or(root / "bin" / "python"))}));
        // uv would make it anew. A switch does as much, and keeps the old one.
        if (session.dialect() == Dialect::Uv && active.empty() && !choice.dry_run && !settings.is_on(flags::no_sync) &&
            !has_wanted_python(context, workspace, environment, asked)) {
            const ops::SyncOptions options = sync_options(session, workspace);
            ops::Request request = settings_request(session);
            const env::Interpreter next =
                ops::choose_python(context, ops::python_needs_of(workspace, options, request, asked), false);
            request.goal.mends = true;
            if (next.target.python() != environment.interpreter.target.python()) {
                return session.use_environment(ops::switch_python(context, root, next.target.python().to_string(),
                                                                  request, change_options(settings))
                                                   .environment);
            }
        }
        require_fitting_python(session, workspace, environment, asked);
        return environment;
    }
    // A slip should be found before a Python is downloaded.
    const ops::SyncOptions options = sync_options(session, workspace);
    static_cast<void>(workspace.choose(options.parts));
    if (!named) {
        named = ops::choose_python(
            context, ops::python_needs_of(workspace, options, settings_request(session), settings.text(flags::python)),
            choice.dry_run);
    }
    return session.use_environment(ops::new_venv(context, folder, *named, choice.dry_run));
}

ops::SyncResult bring_up_to_date(Session& session, const ops::Workspace& workspace, const env::Environment& environment,
                                 bool is_for_run) {
    const Settings& settings = session.settings();
    ops::SyncOptions options = sync_options(session, workspace);
    // Or else a plain `run` would put the default torch over that of the extra which was synced.
    const bool names_no_part = options.parts.to_json().dump() == ops::ProjectParts().to_json().dump();
    if (settings.is_on(flags::same_parts) || (is_for_run && names_no_part)) {
        ops::ProjectParts last = ops::LastSync::from_json(env::State::load(environment).project).parts;
        last.extras.merge(options.parts.extras);
        last.groups.merge(options.parts.groups);
        last.packages.merge(options.parts.packages);
        last.installs_project = true;
        last.only_groups = false;
        options.parts = std::move(last);
    }
    ops::ChangeOptions change = change_options(settings);
    if (const auto& uv = session.invocation().uv; uv && !change.dry_run) {
        uv->adopt(environment, session.console());
    }
    if (session.invocation().tool == Dialect::Uv) {
        change.command_to_insist = "set RWHEEL_VERIFY to `warn`, and run the command again";
        options.lock_is_new = settings.is_on(flags::same_parts);
        options.write_lock = [&] { return lock_with_real_uv(session, workspace, environment); };
    }
    ops::Request request = settings_request(session);
    // An application's environment also holds what its other files and its plug-ins ask for.
    const bool is_shared = !is_for_run && application_environment(session, workspace) == environment.root();
    request.goal.exact = settings.find(flags::exact) ? request.goal.exact : !is_for_run && !is_shared;
    ops::SyncResult result =
        ops::sync_project(session.context(), environment, workspace, options, std::move(request), change);
    for (const ops::Departure& departure : result.changes.empty() ? std::vector<ops::Departure>() : result.departures) {
        session.console().note(departure.to_string());
    }
    for (const ops::MovedLine& it : result.changes.empty() ? std::vector<ops::MovedLine>() : result.changes.moved) {
        session.console().note(it.to_string());
    }
    return result;
}

/// A script, an archive or a folder that Python runs. A command of the same name comes before a folder.
bool is_for_python(const base::Path& path, const base::Path& own_command) {
    return base::has(base::split_words(".py .pyw .pyc .pyz .pyzw .zip"),
                     base::to_lower(base::to_text(path.extension())))
               ? base::is_file(path)
               : base::is_file(path / "__main__.py") && (path.has_parent_path() || !base::is_file(own_command));
}

base::Command command_in(const env::Environment& environment, std::vector<std::string> words, bool is_module) {
    const base::Path& scripts = environment.scheme.scripts;
    const base::Path first = base::to_path(words.front());
    base::Command command{environment.interpreter.executable};
    command.variables["PATH"] =
        fmt::format("{}{}{}", base::to_text(scripts), base::path_list_separator(), base::variable("PATH").value_or(""));
    command.variables["PYTHONHOME"] = std::nullopt;
    if (environment.interpreter.venv) {
        command.variables["VIRTUAL_ENV"] = base::to_text(environment.root());
    }
    const base::Path own =
        scripts / base::to_path(words.front() +
                                (environment.interpreter.is_windows() && first.extension() != ".exe" ? ".exe" : ""));
    if (is_module) {
        words.insert(words.begin(), "-m");
    } else if (first == "python") {
        words.erase(words.begin());
    } else if (first != "-" && !is_for_python(first, own)) {
        const auto program = first.has_parent_path() ? std::optional(first)
                             : base::is_file(own)    ? own
                                                     : base::find_program(words.front());
        if (!program) {
            throw base::bad_input(fmt::format("there is no command or script `{}`", words.front()),
                                  fmt::format("the environment's commands are in {}", base::to_text(scripts)));
        }
        command.program = base::absolute_path(*program);
        words.erase(words.begin());
    }
    command.arguments = std::move(words);
    return command;
}

/// One at the root of a project is that project's.
bool is_for_other_pylock(const Session& session) {
    if (session.dialect() != Dialect::Native || !base::is_file("pylock.toml") ||
        session.settings().find(flags::project)) {
        return false;
    }
    const auto workspace =
        base::is_file("pyproject.toml") ? ops::Workspace::find(base::current_directory()) : std::nullopt;
    return !workspace || workspace->root != base::current_directory() || workspace->declares_nothing();
}

/// PEP 723. Such a script gets an environment of its own from uv.
bool states_its_needs(const base::Path& script) {
    return script.extension() == ".py" && base::is_file(script) &&
           base::contains(base::read_file(script), "# /// script");
}

/// Whether the command is to be started in a way that only uv has.
bool is_started_by_uv(const Session& session) {
    const Settings& settings = session.settings();
    const auto file = settings.is_on(flags::no_env_file) ? std::nullopt : settings.find(flags::env_file);
    if (session.dialect() != Dialect::Uv && file) {
        throw base::unsupported("`rwheel run` does not support `--env-file`", "set those variables before you run it");
    }
    return session.dialect() == Dialect::Uv && (file || base::variable("UV_RUN_RLIMIT_NOFILE") ||
                                                base::looks_like_url(session.arguments().operands.front()));
}

} // namespace

int sync_command(Session& session) {
    const Settings& settings = session.settings();
    const bool names_files =
        !session.arguments().operands.empty() || settings.find(flags::requirement) || settings.find(flags::editable) ||
        is_for_other_pylock(session) ||
        std::ranges::any_of(settings.all(flags::group), [](const Value& it) { return base::contains(it.text, ":"); });
    const auto workspace = names_files ? std::nullopt : enter_workspace(session);
    if (!workspace) {
        for (const Arguments::Given& given : session.arguments().options) {
            if (given.option->group == Group::Project || given.option == &flags::exact) {
                throw base::bad_input(fmt::format("`{}` is for a project, and {}", given.value.origin,
                                                  names_files
                                                      ? "this is a sync of files"
                                                      : "no pyproject.toml here or above lists a project's needs"),
                                      "leave it out");
            }
        }
        return pip_sync_command(session);
    }
    const env::Environment environment = project_environment(session, *workspace);
    const ops::SyncResult result = bring_up_to_date(session, *workspace, environment, false);
    conclude(session, environment, result.changes,
             {{"retargeted", base::Json::array_of(result.departures, std::mem_fn(&ops::Departure::to_json))}});
    return status_after(session, result.changes);
}

int run_command(Session& session) {
    const std::vector<std::string>& words = session.arguments().operands;
    for (const Arguments::Given& given : session.arguments().options) {
        if (given.option == &flags::requirement || given.option == &flags::editable) {
            throw base::bad_input(
                fmt::format("`run` installs only the project, and does not take `{}`", given.value.origin),
                "give it to `rwheel install` first");
        }
    }
    const auto is_no_project = [](const Arguments::Given& it) { return it.value.origin == "--no-project"; };
    const bool has_project = std::ranges::none_of(session.arguments().options, is_no_project) &&
                             !session.settings().is_on(flags::no_project);
    const auto workspace = has_project ? enter_workspace(session) : std::nullopt;
    // None of these runs in the project's environment.
    if (session.dialect() == Dialect::Uv &&
        (!workspace || session.settings().is_on(flags::isolated) || is_on_by_variable("UV_ISOLATED") ||
         states_its_needs(base::to_path(words.front())))) {
        session.invocation().pass_on();
    }
    const bool needs_uv = is_started_by_uv(session);
    const bool is_native = session.invocation().tool == Dialect::Native && session.dialect() == Dialect::Native;
    ProgramRun program(session, workspace ? std::optional(workspace->current) : std::nullopt);
    const bool may_set_up = is_native && has_project && !session.settings().is_on(flags::no_sync);
    const auto own = may_set_up ? program.set_up() : std::nullopt;
    if (program.has_shown_plan()) {
        return 0;
    }
    const env::Environment environment = workspace ? project_environment(session, *workspace)
                                         : own     ? *own
                                                   : session.open_environment(Otherwise::UseFirstPython);
    if (workspace && !session.settings().is_on(flags::no_sync)) {
        tell_changes(session.console(), bring_up_to_date(session, *workspace, environment, true).changes);
    }
    if (session.settings().is_on(flags::dry_run)) {
        return 0;
    }
    if (needs_uv) {
        session.finish();
        session.invocation().pass_on(true);
    }
    const base::Command command = command_in(environment, words, session.settings().is_on(flags::as_module));
    if (is_native) {
        program.run(environment, command);
    }
    session.finish();
    base::run_in_place(command);
}

} // namespace rwheel::cli
