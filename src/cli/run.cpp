#include "cli/run.h"

#include "base/format.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/route.h"
#include "cli/session.h"
#include "cli/suggest.h"
#include "gpu/machine.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

using Home = Command::Home;

struct Failure {
    std::string_view kind;
    int status;
};

Failure failure_of(base::ErrorKind kind) {
    switch (kind) {
    case base::ErrorKind::NotFound:
        return {"not-found", 1};
    case base::ErrorKind::Network:
        return {"network", 2};
    case base::ErrorKind::Disk:
        return {"disk", 2};
    case base::ErrorKind::Verification:
        return {"verification", 3};
    case base::ErrorKind::Interrupted:
        return {"interrupted", 130};
    case base::ErrorKind::BadInput:
        break;
    }
    return {"bad-input", 2};
}

bool has_word(const std::vector<std::string>& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

/// A stand-in for uv keeps only what installs packages.
bool belongs_to_real_tool(const Invocation& invocation, const Route& route) {
    if (invocation.tool == Dialect::Uv && route.place == Home::Native) {
        if (route.command == nullptr) {
            return invocation.uv || !route.unknown_word.empty();
        }
        return route.command->name != "venv" && route.family != "cache";
    }
    return invocation.tool == Dialect::Pip && !route.unknown_word.empty();
}

base::Error unknown_command(const Route& route) {
    const std::string name = full_name(route.family, route.place);
    std::string hint = did_you_mean(route.unknown_word, next_words(route.place, route.family));
    const Home other = route.place == Home::Pip ? Home::Native : Home::Pip;
    if (route.family.empty() && std::ranges::count(next_words(other, ""), route.unknown_word) > 0) {
        hint = fmt::format("did you mean `{}`?", full_name(route.unknown_word, other));
    } else if (route.unknown_word == "remove" || route.unknown_word == "add") {
        hint = fmt::format("did you mean `{}`?", route.unknown_word == "add" ? "install" : "uninstall");
    }
    return base::bad_input(fmt::format("`{}` has no command `{}`", name, route.unknown_word),
                           hint.empty() ? fmt::format("`{} --help` lists the commands", name) : hint);
}

void check_usage(const Route& route, const Arguments& arguments) {
    const Command& command = *route.command;
    const std::string name = full_name(command.name, route.place);
    const std::string see_help = fmt::format("`{} --help` shows what it takes", name);
    if (!arguments.unknown.empty()) {
        std::vector<std::string_view> known;
        for (const Option* option : command.options()) {
            std::ranges::copy_if(option->spellings(), std::back_inserter(known),
                                 [](auto flag) { return flag.size() > 2; });
        }
        const std::string hint = did_you_mean(arguments.unknown.front(), known);
        throw base::bad_input(fmt::format("`{}` does not support `{}`", name, base::join(arguments.unknown, "` or `")),
                              hint.empty() ? see_help : hint);
    }
    const std::size_t most = command.operands.empty() ? 0 : command.operands.ends_with("...") ? SIZE_MAX : 1;
    if (arguments.operands.size() > most) {
        throw base::bad_input(fmt::format("`{}` does not expect `{}`", name, arguments.operands[most]), see_help);
    }
    if (arguments.operands.empty() && most > 0 && !command.operands.starts_with('[')) {
        throw base::bad_input(fmt::format("`{}` needs a {}", name, base::split(command.operands, '.').front()),
                              see_help);
    }
}

int run_command(const Invocation& invocation, const Route& route, Console& console) {
    const Dialect dialect =
        invocation.tool == Dialect::Native && route.place == Home::Pip ? Dialect::Uv : invocation.tool;
    const Arguments arguments = Arguments::parse(route.rest, route.command->options(), dialect);
    if (route.help || std::ranges::count(arguments.options, &flags::help, &Arguments::Given::option) > 0) {
        console.print(help_for(*route.command, route.place));
        return 0;
    }
    check_usage(route, arguments);
    for (const Value& folder : flag_source(arguments)(flags::directory)) {
        base::set_current_directory(folder.path());
    }
    Session session(invocation, dialect, *route.command, arguments, console);
    return route.command->run(session);
}

int dispatch(const Invocation& invocation, Console& console) {
    const Route route = Route::find(invocation.words, invocation.tool);
    const bool nameless = route.command == nullptr && route.unknown_word.empty();
    if (nameless && (has_word(route.rest, "--version") || has_word(route.rest, "-V"))) {
        const auto environment = [&] {
            const Arguments none;
            Session session(invocation, invocation.tool, *find_command("list", Home::Pip), none, console);
            return session.open_environment(Otherwise::Fail);
        };
        console.print(invocation.version_text(environment) + "\n");
        return 0;
    }
    if (belongs_to_real_tool(invocation, route)) {
        invocation.pass_on();
    }
    if (route.command != nullptr) {
        return run_command(invocation, route, console);
    }
    if (!nameless) {
        throw unknown_command(route);
    }
    if (route.help || has_word(route.rest, "--help") || has_word(route.rest, "-h")) {
        console.print(overview(route.place, route.family));
        return 0;
    }
    console.say("", Style::Dim, overview(route.place, route.family));
    throw base::bad_input(fmt::format("`{}` needs a command", full_name(route.family, route.place)));
}

int report(const base::Error& error, bool as_json, Console& console) {
    const Failure failure = failure_of(error.kind());
    console.error(error);
    if (as_json) {
        const base::Json::Object details{{"kind", failure.kind}, {"message", error.message()}, {"hint", error.hint()}};
        console.print_json(base::Json::Object{{"error", details}, {"status", failure.status}});
    }
    return failure.status;
}

} // namespace

int run(std::vector<std::string> words) {
    Console console;
    const bool as_json = has_word(words, "--json");
    try {
        if (words.size() == 1 && words.front() == gpu::driver_query_command) {
            console.print_json(gpu::query_drivers());
            return 0;
        }
        return dispatch(Invocation::from(std::move(words)), console);
    } catch (const base::Error& error) {
        return report(error, as_json, console);
    } catch (const std::exception& error) {
        return report(base::bad_input(fmt::format("unexpected failure: {}", error.what())), as_json, console);
    }
}

} // namespace rwheel::cli
