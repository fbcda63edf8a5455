#pragma once

#include "base/fs/temp_directory.h"
#include "env/environment.h"
#include "env/packages/idle_compiler.h"
#include "env/packages/payload.h"
#include "wheel/stored_wheel.h"

#include <memory>
#include <optional>

namespace rwheel::env {

/// Bytecode for the wheels that have arrived, compiled while others are still being downloaded.
class EarlyBytecode {
public:
    /// `folder` holds it until it is staged.
    EarlyBytecode(const Environment& environment, base::TempDirectory folder);
    ~EarlyBytecode();

    /// Starts on what its import and `statements` load, and on what the other wheels import of it. Its other sources
    /// are compiled when there is nothing else to do. Any thread may call.
    void add(const wheel::StoredWheel& wheel, const std::vector<std::string>& statements);
    void stop() { compiler_.reset(); }
    /// What was compiled for `wheel` before the stop, placed for the environment; it may have no files.
    [[nodiscard]] Payload payload_of(const wheel::StoredWheel& wheel) const;

private:
    struct Arrivals;
    void follow(IdleCompiler& compiler, std::vector<std::string> modules);
    void compile_rest(IdleCompiler& compiler);

    const Environment& environment_;
    base::TempDirectory folder_;
    std::unique_ptr<Arrivals> arrivals_;
    /// Last, as its threads use the others.
    std::optional<IdleCompiler> compiler_;
};

} // namespace rwheel::env
