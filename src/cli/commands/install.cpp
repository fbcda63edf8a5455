#include "ops/install.h"

#include "base/format.h"
#include "cli/changes_report.h"
#include "cli/commands/commands.h"
#include "cli/flags.h"
#include "cli/request.h"
#include "cli/translate.h"

namespace rwheel::cli {
namespace {

using Otherwise = ops::EnvironmentChoice::Otherwise;

int carry_out(Session& session, ops::Request inputs, bool exact) {
    // A bad option should be found before a venv is made.
    static_cast<void>(change_options(session.settings()));
    const env::Environment environment =
        session.open_environment(session.dialect() == Dialect::Native ? Otherwise::CreateVenv : Otherwise::Fail);
    const ops::ChangeOptions options = change_options(session.settings());
    // Before the install, because it is after a failure that launchers turn to pip.
    if (const auto& uv = session.invocation().uv; uv && !options.dry_run) {
        uv->adopt(environment, session.console());
    }
    ops::Request request = with_settings(session, std::move(inputs));
    request.exact = request.exact || exact;
    conclude(session, environment, ops::install(session.context(), environment, request, options));
    return 0;
}

} // namespace

int install_command(Session& session) {
    return carry_out(session, read_inputs(session, Operands::Requirements), false);
}

int sync_command(Session& session) {
    ops::Request inputs = read_inputs(session, Operands::Files);
    if (inputs.wanted.requirements.empty() && !session.settings().is_on(flags::allow_empty)) {
        session.console().warning("the files list no package, so nothing was done; to remove every package, pass "
                                  "--allow-empty-requirements");
        session.print_if_json(ops::Changes{}.to_json());
        return 0;
    }
    return carry_out(session, std::move(inputs), true);
}

int uninstall_command(Session& session) {
    std::vector<spec::PackageName> names;
    for (const spec::UserRequirement& requirement : read_inputs(session, Operands::Requirements).wanted.requirements) {
        if (requirement.name) {
            names.push_back(*requirement.name);
        } else {
            session.console().warning(fmt::format("`{}` has no package name, so it is passed over", requirement));
        }
    }
    const env::Environment environment = session.open_environment(Otherwise::Fail);
    conclude(session, environment,
             ops::uninstall(session.context(), environment, names, change_options(session.settings())));
    return 0;
}

} // namespace rwheel::cli
