#include "ops/setup/start_command.h"

#include "base/fs/files.h"
#include "base/os/interrupt.h"
#include "base/os/process.h"

namespace rwheel::ops {
namespace {

/// Scripts take the first, and want it to have pip. On Windows that may be only an offer to install one.
bool path_has_python(const Context& context) try {
    const auto program = base::find_program("python");
    return program && base::try_run({.program = env::Interpreter::query(*program, context.cache()).executable,
                                     .arguments = {"-IB", "-c", "import pip"},
                                     .time_limit = std::chrono::seconds(30)})
                          .succeeded();
} catch (const base::Error&) {
    base::throw_if_interrupted();
    return false;
}

} // namespace

StartCommand start_command(const Context& context, const Application& application,
                           const env::Environment& environment) {
    for (const StartFile& it : application.starts) {
        if (!it.environment) {
            return {application.folder, environment.interpreter.executable, it};
        }
        if (base::exists(*it.environment) && base::real_path(*it.environment) == base::real_path(environment.root()) &&
            (!it.needs_python || path_has_python(context))) {
            return {it.file.parent_path(), std::nullopt, it};
        }
    }
    return {application.folder, environment.interpreter.executable};
}

} // namespace rwheel::ops
