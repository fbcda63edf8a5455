#include "cli/hand_over.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "cli/options/flags.h"
#include "ops/records/protected_packages.h"

namespace rwheel::cli {
namespace {

void refuse_removing_held(const Session& session, const ops::ProtectedPackages& guarded) {
    for (const std::string& operand : session.arguments().operands) {
        if (const auto name = spec::PackageName::parse(operand); name && guarded.held.contains(*name)) {
            throw base::not_found(fmt::format("{} is held", *name),
                                  fmt::format("release it first with `rwheel unhold {}`", *name));
        }
    }
}

/// The constraints file for a command that changes the environment, if there is anything to keep.
std::optional<base::Path> guard(Session& session) {
    const std::string_view name = session.command().name;
    const ops::EnvironmentChoice choice = session.environment_choice();
    if (!base::has(base::split_words("install sync uninstall"), name) || !ops::has_environment(choice) ||
        choice.names_a_folder()) {
        return std::nullopt;
    }
    const env::Environment environment = ops::open_environment(session.context(), choice);
    const auto guarded = ops::ProtectedPackages::of(session.context(), environment, sources_named(session));
    if (name == "uninstall") {
        refuse_removing_held(session, guarded);
        return std::nullopt;
    }
    return guarded.save(environment);
}

} // namespace

std::vector<std::string> sources_named(const Session& session) {
    std::vector<std::string> texts = session.invocation().words;
    for (const Option* option : std::initializer_list<const Option*>{
             &flags::index_url, &flags::index, &flags::extra_index_url, &flags::find_links, &flags::named_indexes}) {
        std::ranges::transform(session.settings().all(*option), std::back_inserter(texts),
                               [](const Value& it) { return base::without_credentials(it.text); });
    }
    return texts;
}

void hand_over(Session& session, const base::Error& error) {
    const Invocation& invocation = session.invocation();
    const char* tool = invocation.tool == Dialect::Pip ? "pip" : "uv";
    // Unknown flags are found before anything is read, but for other causes the input is gone by now.
    if (session.arguments().unknown.empty() && base::has(invocation.words, "-")) {
        throw base::Error(error);
    }
    if (!invocation.has_real_tool()) {
        throw error.with_hint(fmt::format("{}\nor run `pip install {}`, and the real {} will take such commands",
                                          error.hint(), tool, tool));
    }
    base::Command command = invocation.real_command();
    const auto constraints = guard(session);
    if (constraints) {
        command.arguments.insert(std::ranges::find(command.arguments, "--"),
                                 {"--constraint", base::to_text(*constraints)});
    }
    session.console().note(
        fmt::format("{}, so the real {} takes this command{}", base::split(error.message(), '\n').front(), tool,
                    constraints ? ", with the installed torch and what is held as constraints" : ""));
    session.finish();
    invocation.return_to_start();
    base::run_in_place(command);
}

} // namespace rwheel::cli
