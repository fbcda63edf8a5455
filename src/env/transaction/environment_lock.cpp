#include "env/transaction/environment_lock.h"

#include "base/fs/files.h"
#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/transaction/python_switch.h"
#include "env/transaction/transaction.h"
#include "env/venv/venv_config.h"

#include <thread>

namespace rwheel::env {
namespace {

constexpr const char* nesting_variable = "RWHEEL_LOCKED_ENVIRONMENT";

base::Path lock_file(const base::Path& root) {
    return root / Environment::state_folder_name / EnvironmentLock::lock_name;
}

/// Whether this process descends from the one that holds the lock.
bool is_nested(const base::Path& root) {
    const auto locked = base::variable(nesting_variable);
    return locked && base::real_path(base::to_path(*locked)) == base::real_path(root) &&
           !base::FileLock::try_acquire(lock_file(root));
}

base::FileLock acquire(const base::Path& root, base::Reporter& reporter) {
    if (is_nested(root)) {
        throw base::bad_input("this environment cannot be changed while rwheel is installing to it",
                              "a package is installing something as it is imported or built; install that afterwards");
    }
    return base::FileLock::acquire(lock_file(root), base::LockMode::Exclusive, [&] {
        reporter.note(fmt::format("waiting for another rwheel to finish with `{}`", base::to_text(root)));
    });
}

std::optional<std::string> configuration_of(const base::Path& root) {
    return base::read_file_if_present(root / VenvConfig::filename);
}

void revert_python_switch(const base::Path& root, base::Reporter& reporter) {
    if (python_switch::is_open(root)) {
        const std::vector<std::string> others = python_switch::others_packages(root);
        python_switch::revert(root);
        reporter.note("a change of this venv's Python was cut short, and the venv is back as it was before that");
        if (!others.empty()) {
            reporter.warning(fmt::format(
                "another tool had installed packages for the other Python; to have them here, run `rwheel install {}`",
                base::join(others, " ")));
        }
    }
}

/// uv locks other installations in its own temporary folder, under a name that only it can compute.
std::optional<base::Path> uv_lock_file(const Environment& environment) {
    const bool has_one = environment.kind == Environment::Kind::Venv || environment.is_detached();
    return has_one ? std::optional(environment.root() / EnvironmentLock::uv_lock_name) : std::nullopt;
}

std::optional<base::FileLock> acquire_uvs(const std::optional<base::Path>& file, base::Reporter& reporter) {
    if (auto lock = file ? base::FileLock::try_acquire(*file) : std::nullopt; lock || !file) {
        return lock;
    }
    reporter.note(fmt::format("waiting for uv to finish with `{}`", base::to_text(file->parent_path())));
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
    : configuration_(configuration_of(environment.root())), lock_(acquire(environment.root(), reporter)),
      uv_lock_(acquire_uvs(uv_lock_file(environment), reporter)) {
    revert_python_switch(environment.root(), reporter);
    if (configuration_ && configuration_ != configuration_of(environment.root())) {
        throw base::bad_input("the venv's Python has changed since this command began", "run the command again");
    }
    state_ = State::load(environment);
    recover_aloud(environment, state_, reporter);
}

EnvironmentLock::EnvironmentLock(const base::Path& venv, base::Reporter& reporter)
    : lock_(acquire(venv, reporter)), uv_lock_(acquire_uvs(venv / uv_lock_name, reporter)) {
    revert_python_switch(venv, reporter);
}

bool EnvironmentLock::settle_python(const base::Path& venv, bool may_wait, base::Reporter& reporter) {
    if (!python_switch::is_open(venv)) {
        return true;
    }
    if (is_nested(venv) || (!may_wait && !base::FileLock::try_acquire(lock_file(venv)))) {
        return false;
    }
    const EnvironmentLock lock(venv, reporter);
    return true;
}

bool EnvironmentLock::try_recover(const Environment& environment, base::Reporter& reporter) {
    bool is_idle = true;
    const auto failure = base::try_on_disk([&] {
        if (!base::exists(Journal::file_of(environment))) {
            return;
        }
        const auto uv_file = uv_lock_file(environment);
        const auto lock = base::FileLock::try_acquire(lock_file(environment.root()));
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
