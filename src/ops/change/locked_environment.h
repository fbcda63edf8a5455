#pragma once

#include "env/packages/installed.h"
#include "env/state.h"
#include "env/transaction/environment_lock.h"
#include "env/transaction/transaction.h"
#include "ops/changes.h"
#include "ops/context.h"

#include <optional>

namespace rwheel::ops {

/// An environment opened for change: locked, recovered and read. A dry run takes no lock and writes nothing.
struct LockedEnvironment {
    LockedEnvironment(const Context& context, const env::Environment& environment, const ChangeOptions& options);
    /// For a caller that holds the lock already, and has `state`.
    LockedEnvironment(const Context& context, const env::Environment& environment, const ChangeOptions& options,
                      env::State state);

    [[nodiscard]] env::Transaction begin() const { return {environment, state, context.reporter()}; }

    const Context& context;
    const env::Environment& environment;
    const ChangeOptions& options;
    std::optional<env::EnvironmentLock> lock;
    env::Installed installed;
    env::State state;
};

} // namespace rwheel::ops
