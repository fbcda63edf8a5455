#include "env/transaction/git.h"

#include "base/error.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"

namespace rwheel::env {

base::Outcome try_git(const base::Path& folder, std::vector<std::string> arguments, std::string input) {
    const auto program = base::find_program("git");
    if (!program) {
        throw base::bad_input("a requirement names a git repository, but git is not installed",
                              "install git, or require a source archive of that repository by its URL");
    }
    base::Command command{
        *program, std::move(arguments), {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}, folder, std::move(input)};
    // Inside a git hook these name the user's own repository.
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}) {
        command.variables[name] = std::nullopt;
    }
    return base::run(command);
}

std::string git(const base::Path& folder, std::vector<std::string> arguments, std::string input) {
    base::Outcome outcome = try_git(folder, std::move(arguments), std::move(input));
    if (!outcome.succeeded()) {
        throw base::bad_input(fmt::format("git failed in {}: {}", base::to_text(folder), git_complaint(outcome)));
    }
    return std::move(outcome.output);
}

std::string git_complaint(const base::Outcome& outcome) {
    return base::redacted(base::printable(base::trim(outcome.errors)));
}

} // namespace rwheel::env
