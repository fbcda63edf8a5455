#include "ops/install/uninstall.h"

#include "base/text/format.h"
#include "env/transaction/erasure.h"
#include "ops/change/prepare.h"

#include <algorithm>

namespace rwheel::ops {

namespace {

void warn_of_dependents(const Plan& plan, const LockedEnvironment& place) {
    const auto is_leaving = [&](const env::Distribution* distribution) {
        return std::ranges::count(plan.removed, distribution) > 0;
    };
    const spec::MarkerEnvironment& markers = place.environment.interpreter.target.markers();
    for (const env::Distribution& dependent : place.installed.distributions) {
        for (const spec::Requirement& requirement : dependent.metadata.requirements) {
            if (!is_leaving(&dependent) && is_leaving(place.installed.find(requirement.name)) &&
                requirement.marker.evaluate(markers)) {
                place.context.reporter().warning(
                    fmt::format("{} {} still requires {}", dependent.name(), dependent.version(), requirement.name));
            }
        }
    }
}

/// Throws `failure` unless a full disk was its cause, and the environment is as it was.
void require_full_disk(const env::Environment& environment, const base::Error& failure) {
    constexpr std::uint64_t little = std::uint64_t{4} << 20;
    if (base::disk_space(environment.root()).available > little || base::exists(env::Journal::file_of(environment))) {
        throw base::Error(failure);
    }
}

/// Uninstalling is how people make room, so it cannot depend on having any.
void remove_for_good(const LockedEnvironment& place, PreparedChange change) {
    base::Reporter& reporter = place.context.reporter();
    reporter.warning("the disk is full, so nothing is kept for `undo`");
    env::erase(change.files.removed, place.environment, place.installed, reporter);
    change.state.record(history_entry(place, change));
    if (place.lock) {
        base::try_on_disk([&] { change.state.save(place.environment); });
    }
    reporter.step("Uninstalled " + base::counted(change.summary.remove.size(), "package"));
}

void remove(LockedEnvironment& place, const Plan& plan) {
    const auto in_transaction = [&] {
        env::Transaction transaction = place.begin();
        commit(place, transaction, prepare_removal(place, plan), place.options.verify);
    };
    if (place.lock) {
        const auto failure = base::try_on_disk(in_transaction);
        if (!failure) {
            return;
        }
        require_full_disk(place.environment, *failure);
    }
    remove_for_good(place, prepare_removal(place, plan));
}

/// Removing only the record would leave the package's files, and no tool would know of them.
void require_file_lists(const Plan& plan) {
    for (const env::Debris* debris : plan.debris) {
        if (debris->version && base::exists(debris->path / "METADATA") && !base::exists(debris->path / "RECORD")) {
            throw base::bad_input(
                fmt::format("cannot remove {} {}: it has no list of its files", *debris->name, *debris->version),
                fmt::format("`rwheel install --no-deps {}=={}` gives it one again", *debris->name, *debris->version));
        }
    }
}

Changes uninstall_own(const Context& context, const env::Environment& environment,
                      const std::vector<spec::PackageName>& names, const ChangeOptions& options) {
    const ChangeOptions without_lock{.dry_run = true};
    std::optional<LockedEnvironment> opened;
    const auto denial = base::try_on_disk([&] { opened.emplace(context, environment, options); });
    LockedEnvironment& place = denial ? opened.emplace(context, environment, without_lock) : *opened;
    const Plan plan = Plan::to_remove({names.begin(), names.end()}, place.installed);
    // With nothing to remove, no write access is needed.
    if (denial && (!plan.empty() || base::exists(env::Journal::file_of(environment)))) {
        require_full_disk(environment, *denial);
    }
    Changes changes = plan.changes();
    for (const spec::PackageName& name : names) {
        if (std::ranges::count(changes.remove, name.to_string(), &env::Release::name) == 0) {
            context.reporter().warning(
                fmt::format("skipping {}, as it is {}", name,
                            place.installed.find(name) != nullptr ? "outside this environment" : "not installed"));
        } else if (place.state.holds.contains(name)) {
            throw base::not_found(fmt::format("{} is held", name),
                                  fmt::format("release it first with `rwheel unhold {}`", name));
        }
    }
    require_file_lists(plan);
    warn_of_dependents(plan, place);
    if (!plan.empty() && !options.dry_run) {
        remove(place, plan);
    }
    return changes;
}

} // namespace

bool is_in_user_site(const env::Distribution& distribution, const env::Interpreter& interpreter) {
    return distribution.site() == interpreter.user_scheme.purelib;
}

Changes uninstall(const Context& context, const env::Environment& environment,
                  const std::vector<spec::PackageName>& names, const ChangeOptions& options) {
    // The copy that Python imports is the one to go. From a venv the user site is as much outside as the system's.
    const env::Interpreter& interpreter = environment.interpreter;
    const bool reaches_users = environment.kind == env::Environment::Kind::System ||
                               (environment.kind == env::Environment::Kind::Venv &&
                                base::is_within(interpreter.user_scheme.purelib, environment.root()));
    const env::Installed installed =
        reaches_users ? env::Installed::scan(environment, env::Installed::Requirements::Skipped) : env::Installed();
    std::vector<spec::PackageName> users;
    std::vector<spec::PackageName> own;
    for (const spec::PackageName& name : names) {
        const env::Distribution* found = installed.find(name);
        (found != nullptr && is_in_user_site(*found, interpreter) ? users : own).push_back(name);
    }
    Changes changes = own.empty() ? Changes() : uninstall_own(context, environment, own, options);
    if (!users.empty()) {
        changes.add_removals(uninstall_own(context, env::Environment::user(interpreter), users, options));
    }
    return changes;
}

} // namespace rwheel::ops
