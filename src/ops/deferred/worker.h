#pragma once

#include "base/fs/file_lock.h"
#include "env/environment.h"
#include "ops/context.h"
#include "ops/request.h"

/// Who runs an environment's pending checks: a worker in the background, or whoever cannot go on without the verdict.
namespace rwheel::ops {

/// The hidden commands that call the functions below.
inline constexpr std::string_view work_command = "work-on-checks";
inline constexpr std::string_view await_command = "await-checks";
inline constexpr std::string_view finish_command = "finish-checks";

/// Whether the Python that started this command is of `environment`, and has its imports held back by the start hook.
bool caller_awaits_checks(const env::Environment& environment);

/// Held by a launcher's command while it runs. The worker gives way to it, and starts once none has run for a moment.
class LaunchersTurn {
public:
    explicit LaunchersTurn(const env::Environment& environment);
    LaunchersTurn(const LaunchersTurn&) = delete;
    LaunchersTurn& operator=(const LaunchersTurn&) = delete;
    /// Starts the worker, if checks may be pending and there is none.
    ~LaunchersTurn();

private:
    const env::Environment& environment_;
    std::optional<base::FileLock> lock_;
};

/// The worker. What it has to say is kept for the next console.
void work_on_checks(const Context& context, const env::Environment& environment, const Options& settings,
                    const ChangeOptions& options);
/// Returns once nothing is pending, whoever has run the checks, and tells what came of them.
void await_checks(const Context& context, const env::Environment& environment, const Options& settings,
                  const ChangeOptions& options);
/// The same, but what there is to tell is kept for the next program.
void finish_checks(const Context& context, const env::Environment& environment, const Options& settings,
                   const ChangeOptions& options);
/// Has a command of its own do either, if need be, so that none of this one's flags bear on the checks. A launcher may
/// throw away what a shim prints.
void await_checks_aside(const env::Environment& environment, bool is_shim);

} // namespace rwheel::ops
