#include "ops/deferred/worker.h"

#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/transaction/environment_lock.h"
#include "ops/deferred/judge.h"
#include "ops/shim/pending_mark.h"
#include "ops/shim/pip_shim.h"

#include <atomic>
#include <thread>

namespace rwheel::ops {
namespace {

using namespace std::chrono_literals;

/// Longer than a launcher takes between two lines of one file.
constexpr auto quiet_time = 1s;
constexpr auto glance = 20ms;

base::Path turn_file(const env::Environment& environment) {
    return environment.state_folder() / "launchers.lock";
}

std::optional<base::FileLock> try_to_be_worker(const env::Environment& environment) {
    return base::FileLock::try_acquire(environment.state_folder() / "worker.lock");
}

bool launcher_is_busy(const env::Environment& environment) {
    bool is_busy = false;
    base::try_on_disk([&] { is_busy = !base::FileLock::try_acquire(turn_file(environment)); });
    return is_busy;
}

base::Command own_command(std::string_view name, const env::Environment& environment) {
    return {.program = base::current_executable(),
            .arguments = {std::string(shim_command), "rwheel", base::to_text(environment.interpreter.executable),
                          std::string(name)},
            // Windows cannot delete a plug-in's folder while a process is in it.
            .working_directory = environment.root()};
}

/// False if another has run the checks meanwhile, or the environment is gone.
bool wait_for_quiet(const env::Environment& environment, const PendingMark& mark) {
    for (auto waited = 0ms; waited < quiet_time && mark.exists();) {
        waited = launcher_is_busy(environment) ? 0ms : waited + glance;
        std::this_thread::sleep_for(glance);
        base::throw_if_interrupted();
    }
    return mark.exists();
}

} // namespace

bool caller_awaits_checks(const env::Environment& environment) {
    const std::string site = base::variable(hooked_site_variable).value_or("");
    return !site.empty() && !environment.is_detached() && environment.kind != env::Environment::Kind::User &&
           base::real_path(base::to_path(site)) == base::real_path(environment.scheme.purelib) &&
           !base::variable(base::awaited_variable) && pip_shim_settings(environment);
}

LaunchersTurn::LaunchersTurn(const env::Environment& environment) : environment_(environment) {
    base::try_on_disk([&] { lock_ = base::FileLock::acquire(turn_file(environment), base::LockMode::Shared); });
}

LaunchersTurn::~LaunchersTurn() {
    lock_.reset();
    // Without a worker the checks only start later.
    base::try_on_disk([&] {
        if (PendingMark(environment_.root()).exists() && try_to_be_worker(environment_).has_value()) {
            base::start_detached(own_command(work_command, environment_));
        }
    });
}

void finish_checks(const Context& context, const env::Environment& environment, const Options& settings,
                   const ChangeOptions& options) {
    base::Reporter silent;
    const env::EnvironmentLock lock(environment, silent);
    PendingMark mark(environment.root());
    judge(context.reporting_to(mark), environment, settings, options);
    mark.remove_if_empty();
}

void work_on_checks(const Context& context, const env::Environment& environment, const Options& settings,
                    const ChangeOptions& options) {
    const PendingMark mark(environment.root());
    auto role = mark.exists() ? try_to_be_worker(environment) : std::nullopt;
    if (!role || !wait_for_quiet(environment, mark)) {
        return;
    }
    std::atomic<bool> has_given_way = false;
    try {
        const std::jthread watch([&](const std::stop_token& stop) {
            while (!stop.stop_requested() && mark.exists() && !has_given_way) {
                has_given_way = launcher_is_busy(environment);
                has_given_way ? base::interrupt() : std::this_thread::sleep_for(glance);
            }
        });
        finish_checks(context, environment, settings, options);
    } catch (const base::Error&) {
        // Whoever awaits the verdict meets the same error, and has a console.
        if (!has_given_way) {
            throw;
        }
    }
    role.reset();
    if (has_given_way) {
        base::start_detached(own_command(work_command, environment));
    }
}

void await_checks(const Context& context, const env::Environment& environment, const Options& settings,
                  const ChangeOptions& options) {
    base::Reporter& reporter = context.reporter();
    const std::size_t count = env::State::load(environment).unjudged().size();
    if (count > 0) {
        reporter.note(fmt::format("rwheel checks the imports of {} before anything loads them",
                                  count == 1 ? "the last install" : fmt::format("the last {} installs", count)));
    }
    base::Reporter silent;
    std::optional<env::EnvironmentLock> lock;
    if (const auto denial = base::try_on_disk([&] { lock.emplace(environment, silent); })) {
        // An image may have been made read-only with only a message left in it.
        if (count == 0) {
            return;
        }
        throw base::Error(*denial);
    }
    const PendingMark mark(environment.root());
    mark.tell(reporter);
    judge(context, environment, settings, options);
    mark.remove_if_empty();
}

void await_checks_aside(const env::Environment& environment, bool is_shim) {
    if (PendingMark(environment.root()).exists() && !base::variable(base::awaited_variable)) {
        const base::Ending ending = base::run_in_foreground(
            own_command(is_shim && caller_awaits_checks(environment) ? finish_command : await_command, environment));
        if (constexpr int after_interrupt = 130; ending.exit_code == after_interrupt) {
            throw base::Error(base::ErrorKind::Interrupted, "interrupted");
        }
    }
}

} // namespace rwheel::ops
