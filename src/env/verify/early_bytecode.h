#pragma once

#include "base/fs/temp_directory.h"
#include "env/environment.h"
#include "env/packages/idle_compiler.h"
#include "env/packages/payload.h"
#include "wheel/stored_wheel.h"

#include <optional>

namespace rwheel::env {

/// Bytecode for the wheels that have arrived, compiled while others are still being downloaded.
class EarlyBytecode {
public:
    /// `folder` holds it until it is staged.
    EarlyBytecode(const Environment& environment, base::TempDirectory folder);

    /// Starts on what importing the wheel loads; its other sources wait for that of the others. Any thread may call.
    void add(const wheel::StoredWheel& wheel);
    void stop() { compiler_.reset(); }
    /// What was compiled for `wheel` before the stop, placed for the environment; it may have no files.
    [[nodiscard]] Payload payload_of(const wheel::StoredWheel& wheel) const;

private:
    const Environment& environment_;
    base::TempDirectory folder_;
    std::optional<IdleCompiler> compiler_;
};

} // namespace rwheel::env
