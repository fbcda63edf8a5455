#include "env/transaction/environment_lock.h"

#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/transaction/transaction.h"

#include <thread>

namespace rwheel::env {
namespace {

constexpr const char* nesting_variable = "RWHEEL_LOCKED_ENVIRONMENT";

base::Path lock_file(const Environment& environment) {
    return environment.state_folder() / "lock";
}

/// Whether this process descends from the one that holds the lock.
bool is_nested(const Environment& environment) {
    const auto locked = base::variable(nesting_variable);
    return locked && base::real_path(base::to_path(*locked)) == base::real_path(environment.root()) &&
           !base::FileLock::try_acquire(lock_file(environment));
}

base::FileLock acquire(const Environment& environment, base::Reporter& reporter) {
    if (is_nested(environment)) {
        throw base::bad_input("this environment cannot be changed while rwheel is installing to it",
                              "a package is installing something as it is imported or built; install that afterwards");
    }
    return base::FileLock::acquire(lock_file(environment), base::LockMode::Exclusive, [&] {
        reporter.note(fmt::format("waiting for another rwheel to finish with `{}`", base::to_text(environment.root())));
    });
}

/// uv locks other installations in its own temporary folder, under a name that only it can compute.
std::optional<base::Path> uv_lock_file(const Environment& environment) {
    const bool has_one = environment.kind == Environment::Kind::Venv || environment.is_detached();
    return has_one ? std::optional(environment.root() / EnvironmentLock::uv_lock_name) : std::nullopt;
}

std::optional<base::FileLock> acquire_uvs(const Environment& environment, base::Reporter& reporter) {
    const auto file = uv_lock_file(environment);
    if (auto lock = file ? base::FileLock::try_acquire(*file) : std::nullopt; lock || !file) {
        return lock;
    }
    reporter.note(fmt::format("waiting for uv to finish with `{}`", base::to_text(environment.root())));
    // uv sets this for its children, such as a build that runs pip while uv holds the lock and waits for it.
    if (!base::variable("UV")) {
        return base::FileLock::acquire(*file);
    }
    for (int seconds = 0; seconds < 60; ++seconds) {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        base::throw_if_interrupted();
        if (auto lock = base::FileLock::try_acquire(*file)) {
            return lock;
        }
    }
    reporter.warning("going on without uv's lock, as the uv that holds it may be waiting for this command");
    return std::nullopt;
}

void recover_aloud(const Environment& environment, const State& state, base::Reporter& reporter) {
    if (recover(environment, state, reporter)) {
        reporter.note("an earlier change to this environment was cut short, and has been reverted");
    }
}

} // namespace

EnvironmentLock::EnvironmentLock(const Environment& environment, base::Reporter& reporter)
    : lock_(acquire(environment, reporter)), uv_lock_(acquire_uvs(environment, reporter)),
      state_(State::load(environment)) {
    recover_aloud(environment, state_, reporter);
}

bool EnvironmentLock::try_recover(const Environment& environment, base::Reporter& reporter) {
    bool is_idle = true;
    const auto failure = base::try_on_disk([&] {
        if (!base::exists(Journal::file_of(environment))) {
            return;
        }
        const auto uv_file = uv_lock_file(environment);
        const auto lock = base::FileLock::try_acquire(lock_file(environment));
        const auto uv_lock = lock && uv_file ? base::FileLock::try_acquire(*uv_file) : std::nullopt;
        is_idle = lock && (uv_lock || !uv_file);
        if (is_idle) {
            recover_aloud(environment, State::load(environment), reporter);
        }
    });
    if (failure) {
        reporter.warning(fmt::format("a change to this environment is unfinished, and cannot be reverted now: {}",
                                     failure->message()));
    }
    return is_idle;
}

void EnvironmentLock::mark_nested(base::Command& command, const base::Path& root) {
    command.variables[nesting_variable] = base::to_text(root);
    command.variables["UV_LOCK_TIMEOUT"] = "1";
}

} // namespace rwheel::env
