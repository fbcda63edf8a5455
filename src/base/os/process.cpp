#include "base/os/process.h"

#include "base/error.h"

namespace rwheel::base {

Outcome run(Command command) {
    command.variables[awaited_variable] = "1";
    return run_as_given(command);
}

Outcome try_run(const Command& command) {
    try {
        return run(command);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Disk) {
            throw;
        }
        return {.exit_code = 1, .errors = error.message()};
    }
}

std::optional<Path> find_program(std::string_view name) {
    const std::vector<Path> found = find_programs(name);
    return found.empty() ? std::nullopt : std::optional(found.front());
}

} // namespace rwheel::base
