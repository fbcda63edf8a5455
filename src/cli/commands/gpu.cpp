#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"
#include "gpu/survey.h"

namespace rwheel::cli {

int gpu_command(Session& session) {
    const Settings& settings = session.settings();
    // For what `shim install` saved there.
    if (const auto python = settings.find(flags::python);
        (python && python->rank == Rank::Flag) || !session.invocation().python.empty()) {
        session.open_environment(Otherwise::UseFirstPython);
    }
    const gpu::GpuSpec spec = session.gpu_spec();
    const ops::Context context = session.context();
    session.print(gpu::survey(context.catalogue(), context.machine(), spec, context.options().detect.system,
                              channel_of(settings)));
    return 0;
}

} // namespace rwheel::cli
