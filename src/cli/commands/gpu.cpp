#include "base/system.h"
#include "cli/commands/commands.h"
#include "cli/flags.h"
#include "cli/translate.h"
#include "gpu/survey.h"

namespace rwheel::cli {
namespace {

spec::Os system_of(const Settings& settings) {
    if (const auto platform = platform_of(settings)) {
        return platform->os;
    }
    const base::OperatingSystem host = base::host_system();
    return host == base::OperatingSystem::Windows ? spec::Os::Windows
           : host == base::OperatingSystem::MacOS ? spec::Os::MacOs
                                                  : spec::Os::Linux;
}

} // namespace

int gpu_command(Session& session) {
    const Settings& settings = session.settings();
    // For what `shim install` saved there.
    if (const auto python = settings.find(flags::python);
        (python && python->rank == Rank::Flag) || !session.invocation().python.empty()) {
        session.open_environment(Otherwise::UseFirstPython);
    }
    const ops::Context context = session.context();
    const auto named = settings.find(flags::gpu);
    const gpu::GpuSpec spec = named ? gpu::GpuSpec::parse(named->text, context.catalogue()).value() : gpu::GpuSpec{};
    session.print(gpu::survey(context.catalogue(), context.machine(), spec, system_of(settings), channel_of(settings)));
    return 0;
}

} // namespace rwheel::cli
