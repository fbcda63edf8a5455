#include "base/text/format.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"
#include "ops/inspect/check.h"
#include "ops/inspect/description.h"
#include "ops/inspect/tree.h"

namespace rwheel::cli {

int show_command(Session& session) {
    const std::vector<spec::PackageName> names = session.names();
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const env::Installed installed = env::Installed::scan(environment);
    std::vector<ops::Description> found;
    std::vector<spec::PackageName> missing;
    for (const spec::PackageName& name : names) {
        if (const env::Distribution* distribution = installed.find(name)) {
            found.push_back(ops::describe(*distribution, installed, environment.interpreter.target,
                                          {.files = session.settings().is_on(flags::files),
                                           .details = session.wants_details(),
                                           .as_pip = session.dialect() == Dialect::Pip}));
        } else {
            missing.push_back(name);
        }
    }
    // Launchers look for these very words.
    const std::string absent = fmt::format("Package(s) not found: {}", base::join(missing, ", "));
    if (found.empty()) {
        throw base::not_found(absent);
    }
    if (!missing.empty()) {
        session.console().warning(absent);
    }
    if (session.wants_json()) {
        const auto convert = [](const ops::Description& description) { return description.to_json(); };
        session.console().print_json(base::Json::Object{{"packages", base::Json::array_of(found, convert)}});
    } else {
        session.console().print(base::join(found, "---\n"));
    }
    return 0;
}

int check_command(Session& session) {
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const ops::CheckReport report = ops::check(env::Installed::scan(environment), environment.interpreter.target,
                                               session.dialect() == Dialect::Pip);
    session.print(report);
    if (report.problems.empty()) {
        return 0;
    }
    session.console().say("hint: ", Style::Cyan, "`rwheel doctor` looks deeper, and with --fix repairs what it finds");
    return 1;
}

int tree_command(Session& session) {
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const Settings& settings = session.settings();
    ops::TreeOptions options{.roots = names_of(settings, flags::package),
                             .pruned = names_of(settings, flags::prune_package),
                             .inverted = settings.is_on(flags::invert),
                             .repeat = settings.is_on(flags::no_dedupe),
                             .specifiers = settings.is_on(flags::show_specifiers)};
    if (const auto depth = settings.find(flags::depth)) {
        options.depth = depth->number();
    }
    session.print(ops::dependency_tree(env::Installed::scan(environment), environment.interpreter.target, options));
    return 0;
}

} // namespace rwheel::cli
