#include "ops/change/locked_environment.h"

#include "env/mask/mask_hook.h"
#include "env/verify/check_plan.h"
#include "ops/shim/pip_shim.h"

namespace rwheel::ops {

LockedEnvironment::LockedEnvironment(const Context& context, const env::Environment& environment,
                                     const ChangeOptions& options)
    : context(context), environment(environment), options(options) {
    if (!options.dry_run) {
        if (!options.break_system_packages) {
            environment.require_unmanaged();
        }
        environment.require_site_enabled();
        lock.emplace(environment, context.reporter());
        renew_pip_shim(environment, context.reporter());
    }
    installed = env::Installed::scan(environment);
    state = lock ? lock->take_state() : env::State::load(environment);
    if (lock) {
        // Another tool may have removed torch, or a kill have come between the state and the hook.
        state.mask = state.mask && installed.find(env::torch_name()) != nullptr ? state.mask : std::nullopt;
        base::try_on_disk([&] { env::update_mask_hook(environment, state); });
    }
}

LockedEnvironment::LockedEnvironment(const Context& context, const env::Environment& environment,
                                     const ChangeOptions& options, env::State state)
    : context(context), environment(environment), options(options), installed(env::Installed::scan(environment)),
      state(std::move(state)) {}

} // namespace rwheel::ops
