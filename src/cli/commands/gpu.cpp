#include "base/os/system.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"
#include "gpu/survey.h"

namespace rwheel::cli {
namespace {

spec::Os system_of(const Settings& settings) {
    if (const auto platform = platform_of(settings)) {
        return platform->os;
    }
    return base::host_system() == base::OperatingSystem::Windows ? spec::Os::Windows : spec::Os::Linux;
}

} // namespace

int gpu_command(Session& session) {
    const Settings& settings = session.settings();
    // For what `shim install` saved there.
    if (const auto python = settings.find(flags::python);
        (python && python->rank == Rank::Flag) || !session.invocation().python.empty()) {
        session.open_environment(Otherwise::UseFirstPython);
    }
    const gpu::GpuSpec spec = session.gpu_spec();
    const ops::Context context = session.context();
    session.print(gpu::survey(context.catalogue(), context.machine(), spec, system_of(settings), channel_of(settings)));
    return 0;
}

} // namespace rwheel::cli
