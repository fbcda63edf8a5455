#include "env/environment_lock.h"

#include "base/format.h"
#include "base/system.h"
#include "env/transaction.h"

namespace rwheel::env {
namespace {

base::Path lock_file(const Environment& environment) {
    return environment.state_folder() / "lock";
}

/// Whether this process descends from the one that holds the lock.
bool is_nested(const Environment& environment) {
    const auto locked = base::variable(EnvironmentLock::nesting_variable);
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

} // namespace

EnvironmentLock::EnvironmentLock(const Environment& environment, base::Reporter& reporter)
    : lock_(acquire(environment, reporter)), state_(State::load(environment)) {
    if (recover(environment, state_)) {
        reporter.note("an earlier change to this environment was cut short, and has been reverted");
    }
}

void EnvironmentLock::settle(const Environment& environment, base::Reporter& reporter) {
    if (base::exists(Journal::file_of(environment)) && !is_nested(environment)) {
        const EnvironmentLock lock(environment, reporter);
    }
}

} // namespace rwheel::env
