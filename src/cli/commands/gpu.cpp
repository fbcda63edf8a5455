#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"
#include "env/mask/mask_hook.h"
#include "gpu/survey.h"

namespace rwheel::cli {

int gpu_command(Session& session) {
    std::optional<gpu::Mask> mask;
    if (session.has_environment()) {
        const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
        mask = env::mask_in_force(environment, env::State::load(environment));
    }
    const gpu::GpuSpec spec = session.gpu_spec();
    const ops::Context context = session.context();
    gpu::Survey survey = gpu::survey(context.catalogue(), context.machine(), spec, context.options().detect.system,
                                     channel_of(session.settings()));
    if (mask && !context.options().detect.report) {
        survey.mask = mask;
        survey.mask_is_set = true;
    }
    session.print(survey);
    return 0;
}

} // namespace rwheel::cli
