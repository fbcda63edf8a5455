#include "base/text/format.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/changes_report.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "ops/doctor/doctor.h"
#include "ops/why/explanation.h"
#include <algorithm>

namespace rwheel::cli {
namespace {

/// Shows the plan first, as a cure may be a long download.
ops::Changes plan_and_mend(Session& session, const env::Environment& environment, const ops::Examination& examination,
                           const ops::ChangeOptions& options) {
    ops::ChangeOptions planning = options;
    planning.dry_run = true;
    base::Reporter silent;
    const ops::Context context = session.context();
    ops::Changes plan =
        ops::mend(options.dry_run ? context : context.reporting_to(silent), environment, examination, planning);
    if (!plan.empty()) {
        session.console().step("Plan:");
        tell_changes(session.console(), plan);
    }
    if (options.dry_run) {
        return plan;
    }
    ops::Changes changes = ops::mend(context, environment, examination, options);
    if (changes.remove != plan.remove ||
        !std::ranges::equal(changes.install, plan.install, {}, &ops::Addition::release, &ops::Addition::release)) {
        tell_changes(session.console(), changes);
    }
    return changes;
}

/// A remedy that is pasted as it stands would act on another environment.
void remind_of_environment(const Session& session, const ops::Examination& examination) {
    const auto python = session.settings().find(flags::python);
    if (python && python->rank == Rank::Flag && !examination.healthy()) {
        session.console().say("hint: ", Style::Cyan,
                              fmt::format("give those commands `--python {}` too", python->text));
    }
}

} // namespace

int why_command(Session& session) {
    const spec::Requirement question = spec::Requirement::parse(session.arguments().operands.front()).value();
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    ops::Explanation explanation = ops::explain(session.context(), environment, question);
    explanation.is_complete =
        session.settings().is_on(flags::everything) || session.console().verbosity() == Verbosity::Details;
    session.print(explanation);
    return explanation.found ? 0 : 1;
}

int doctor_command(Session& session) {
    const bool fix = session.settings().is_on(flags::fix);
    const env::Environment environment = session.open_environment(fix ? Otherwise::Fail : Otherwise::UseFirstPython);
    const ops::Request settings = make_request(session, environment);
    const ops::ChangeOptions options = change_options(session.settings());
    const ops::Examination before = ops::examine(session.context(), environment, settings, options);
    using enum ops::DoctorFinding::Severity;
    if (!fix || before.count(Fixable) + before.count(Searchable) == 0) {
        session.print(before);
        remind_of_environment(session, before);
        return before.healthy() ? 0 : 1;
    }

    if (!session.wants_json()) {
        session.print(before);
    }
    const ops::Changes changes = plan_and_mend(session, environment, before, options);
    const ops::Examination after =
        options.dry_run ? before : ops::examine(session.context(), environment, settings, options);
    if (session.wants_json()) {
        base::Json result = changes.to_json();
        result.set("before", before.to_json());
        const base::Json state = after.to_json();
        for (const auto& [key, value] : state.members()) {
            result.set(key, value);
        }
        session.console().print_json(result);
    } else if (!options.dry_run) {
        session.print(after);
    }
    return after.healthy() ? 0 : 1;
}

} // namespace rwheel::cli
