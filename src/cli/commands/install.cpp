#include "ops/install/install.h"

#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/changes_report.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "ops/install/uninstall.h"

namespace rwheel::cli {
namespace {

int carry_out(Session& session, Named named, bool exact) {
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
    request.exact = request.exact || exact;
    if (request.exact && request.wanted.requirements.empty() && !session.settings().is_on(flags::allow_empty)) {
        session.console().warning("the files list no package, so nothing was done; to remove every package, run `sync` "
                                  "with --allow-empty-requirements");
        conclude(session, environment, {});
    } else {
        conclude(session, environment, ops::install(session.context(), environment, request, options));
    }
    if (!had_venv && !options.dry_run && environment.root() == default_venv) {
        tell_activation(session.console(), environment, default_venv.filename());
    }
    return 0;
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
    listed.wanted.requirements = std::move(named.requirements);
    ops::add_inputs(session.context(), named.inputs, environment.interpreter, listed);

    std::vector<spec::PackageName> names;
    for (const spec::UserRequirement& requirement : listed.wanted.requirements) {
        if (requirement.name) {
            names.push_back(*requirement.name);
        } else {
            session.console().warning(fmt::format("`{}` has no package name, so it is passed over", requirement));
        }
    }
    conclude(session, environment,
             ops::uninstall(session.context(), environment, names, change_options(session.settings())));
    return 0;
}

} // namespace rwheel::cli
