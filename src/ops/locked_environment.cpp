#include "ops/locked_environment.h"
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
}

} // namespace rwheel::ops
