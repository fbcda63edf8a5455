#include "ops/install/install.h"

#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/changes_report.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "env/transaction/environment_lock.h"
#include "ops/deferred/worker.h"
#include "ops/install/uninstall.h"
#include "ops/shim/pip_shim.h"
#include "ops/undo/history.h"

namespace rwheel::cli {
namespace {

void write_report(const Session& session, const Value& file, const env::Environment& environment,
                  const ops::Changes& changes) {
    const base::Json report = base::Json::Object{
        {"version", "1"},
        {"pip_version", ops::pip_version(env::Installed::scan(env::Environment::of(environment.interpreter)))},
        {"install", changes.report},
        {"environment", environment.interpreter.target.markers().to_json()}};
    if (file.text == "-") {
        session.console().print_json(report);
    } else {
        base::write_through(file.path(), report.with_texts(base::concealed).dump_indented() + "\n");
    }
}

/// What pip and uv fill is often zipped or copied into an image, so nothing of rwheel's may stay there.
ops::Changes leaving_no_history(Session& session, const env::Environment& environment,
                                const ops::ChangeOptions& options, const std::function<ops::Changes()>& change) {
    if (session.dialect() == Dialect::Native || !environment.is_detached() || options.dry_run ||
        base::exists(env::State::file_of(environment))) {
        return change();
    }
    const bool makes_uv_lock = !base::entry_info(environment.root() / env::EnvironmentLock::uv_lock_name);
    const auto clear_up = [&] {
        base::try_on_disk([&] { ops::forget_history(session.context(), environment, makes_uv_lock); });
    };
    try {
        ops::Changes changes = change();
        clear_up();
        return changes;
    } catch (const base::Error&) {
        clear_up();
        throw;
    }
}

ops::Changes install_or_defer(Session& session, const env::Environment& environment, const ops::Request& request,
                              ops::ChangeOptions options) {
    if (!options.dry_run && session.may_defer(environment)) {
        try {
            const ops::LaunchersTurn turn(environment);
            options.may_defer = true;
            return ops::install(session.context(), environment, request, options);
        } catch (const ops::NeedsVerdict&) {
            options.may_defer = false;
            ops::await_checks_aside(environment, true);
        }
    }
    return ops::install(session.context(), environment, request, options);
}

int install_and_tell(Session& session, const env::Environment& environment, ops::Request request,
                     ops::ChangeOptions options) {
    const auto report = session.settings().find(flags::install_report);
    options.lists_kept = session.dialect() == Dialect::Pip;
    const bool is_pips_target = session.dialect() == Dialect::Pip && environment.kind == env::Environment::Kind::Target;
    options.keeps_users_modules = is_pips_target && !request.goal.upgrade_requested;
    options.wants_report = report.has_value();
    // In pip, this replaces all that the request needs, even where the same version is there.
    request.goal.reinstall.all = request.goal.reinstall.all || (is_pips_target && request.goal.upgrade_requested);
    const ops::Changes changes = leaving_no_history(
        session, environment, options, [&] { return install_or_defer(session, environment, request, options); });
    if (report) {
        write_report(session, *report, environment, changes);
    }
    conclude(session, environment, changes);
    return status_after(session, changes);
}

int carry_out(Session& session, Named named, bool exact) {
    // An unknown format should be found before anything changes.
    static_cast<void>(wants_uvs_json(session.settings()));
    const base::Path default_venv = base::absolute_path(".venv");
    const bool had_venv = base::exists(default_venv);
    if (!had_venv && session.dialect() == Dialect::Native) {
        // Slips should be found before a venv is made.
        static_cast<void>(change_options(session.settings()));
        static_cast<void>(request_options(session));
        session.gpu_spec();
    }
    ops::EnvironmentChoice choice = session.environment_choice();
    choice.otherwise = session.dialect() == Dialect::Native ? Otherwise::CreateVenv : Otherwise::Fail;
    choice.shortfall = [&](const ops::Context& quiet, const env::Interpreter& it) {
        return can_reread(session, named)
                   ? ops::shortfall_of(quiet, make_request(session, env::Environment::of(it), named), it.target)
                   : ops::Shortfall();
    };
    const env::Environment environment = session.use_environment(ops::open_environment(session.context(), choice));
    ops::ChangeOptions options = change_options(session.settings());
    if (session.invocation().tool != Dialect::Native) {
        options.command_to_insist =
            fmt::format("run this in {}: \"{}\" -m {} --verify warn", base::to_text(base::current_directory()),
                        base::to_text(environment.interpreter.executable), session.context().options().command_line);
    }
    // Before the install, because it is after a failure that launchers turn to pip.
    if (const auto& uv = session.invocation().uv; uv && !options.dry_run) {
        uv->adopt(environment, session.console());
    }
    ops::Request request = make_request(session, environment, std::move(named));
    request.goal.exact = request.goal.exact || exact;
    if (session.dialect() == Dialect::Pip && (request.options.python_version || !request.options.tags.empty()) &&
        !environment.is_detached() && !options.dry_run) {
        throw base::bad_input("packages for another Python or platform do not belong in this environment",
                              "add --target with a folder for them, or use `pip download`");
    }
    int status = 0;
    if (request.goal.exact && request.goal.requirements.empty() && !session.settings().is_on(flags::allow_empty)) {
        session.console().warning("the files list no package, so nothing was done; to remove every package, run `sync` "
                                  "with --allow-empty-requirements");
        conclude(session, environment, {});
    } else {
        status = install_and_tell(session, environment, std::move(request), options);
    }
    if (!had_venv && !options.dry_run && environment.root() == default_venv) {
        tell_activation(session.console(), environment, default_venv.filename());
    }
    return status;
}

} // namespace

int install_command(Session& session) {
    return carry_out(session, Named::read(session, Operands::Requirements), false);
}

int pip_sync_command(Session& session) {
    return carry_out(session, Named::read(session, Operands::Files, "pylock.toml"), true);
}

int uninstall_command(Session& session) {
    Named named = Named::read(session, Operands::Requirements);
    const env::Environment environment = session.open_environment(Otherwise::Fail);
    ops::Request listed;
    listed.goal.requirements.assign(named.requirements.begin(), named.requirements.end());
    ops::add_inputs(session.context(), named.inputs, environment.interpreter, listed);

    std::vector<spec::PackageName> names;
    for (const spec::UserRequirement& requirement : listed.goal.requirements) {
        if (requirement.name) {
            names.push_back(*requirement.name);
        } else {
            session.console().warning(fmt::format("`{}` has no package name, so it is passed over", requirement));
        }
    }
    if (names.empty() && named.inputs.files.empty()) {
        throw base::bad_input("no package was named", "give names, as `rwheel list` shows them");
    }
    const ops::ChangeOptions options = change_options(session.settings());
    const auto uninstall = [&] { return ops::uninstall(session.context(), environment, names, options); };
    conclude(session, environment, leaving_no_history(session, environment, options, uninstall));
    return 0;
}

} // namespace rwheel::cli
