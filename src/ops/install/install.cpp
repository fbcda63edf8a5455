#include "ops/install/install.h"

#include "ops/install/no_op_cache.h"
#include "ops/install/prepare.h"
#include "ops/install/repair.h"

#include <algorithm>
#include <future>

namespace rwheel::ops {
namespace {

/// One request on its way into one environment.
class Installation {
public:
    Installation(LockedEnvironment& place, const Request& request, const RepairOptions& repair)
        : place_(place), request_(request), repair_(repair),
          target_(request.target_from(place.environment.interpreter.target)),
          environment_{target_, place.installed, place.state, true, repair.exclusions},
          sources_(place.context, place.environment.interpreter, request) {}

    Changes run(const NoOpCache* no_op = nullptr) {
        Solution solution = solve_as_step(place_.context, request_, environment_, sources_);

        std::optional<RolledBack> first_failure;
        for (int repairs = 0;; ++repairs) {
            try {
                Changes changes = carry_out(solution);
                if (no_op != nullptr && changes.empty()) {
                    no_op->keep(solution);
                }
                return changes;
            } catch (const RolledBack& failure) {
                first_failure = first_failure.value_or(failure);
                auto other =
                    repairs < most_repairs && !request_.exact ? alternative_to(solution, failure) : std::nullopt;
                if (!other) {
                    throw RolledBack(*first_failure);
                }
                solution = std::move(*other);
            }
        }
    }

private:
    [[nodiscard]] base::Reporter& reporter() const { return place_.context.reporter(); }

    Changes carry_out(Solution& solution) {
        if (place_.options.dry_run) {
            solution.measure(place_.context.client());
        }
        sources_.use_torch(solution.torch);
        Plan plan = Plan::to_reach(solution, place_.installed, request_.exact);
        if (repair_.is_repair) {
            for (resolver::ResolvedPackage& package : solution.resolution.packages) {
                package.requested = false;
            }
            plan.debris.clear();
            for (const env::Debris& debris : place_.installed.debris) {
                plan.debris.push_back(&debris);
            }
        }
        if (place_.options.dry_run) {
            return plan.changes().with_sizes(solution);
        }
        if (plan.empty()) {
            remember(state_after(solution, plan, place_.state));
            return {};
        }
        env::Transaction transaction = place_.begin();
        PreparedChange change = prepare(place_, solution, plan, sources_, transaction);
        change.facts.lenient = request_.no_dependencies && !request_.exact;
        commit(place_, transaction, std::move(change), verification());
        return plan.changes();
    }

    /// What was chosen for another system or Python cannot be tried with this one.
    [[nodiscard]] VerifyMode verification() const {
        const spec::Target& own = place_.environment.interpreter.target;
        const bool foreign = target_.platform().os != own.platform().os ||
                             target_.platform().arch != own.platform().arch ||
                             target_.markers().python_version != own.markers().python_version;
        if (foreign && place_.options.verify != VerifyMode::Off) {
            reporter().note(fmt::format("imports are not checked, as these packages are for {}", target_));
        }
        return foreign ? VerifyMode::Off : place_.options.verify;
    }

    void remember(const env::State& state) const {
        if (state.requested != place_.state.requested || state.backend.dump() != place_.state.backend.dump()) {
            state.save(place_.environment);
        }
    }

    std::optional<Solution> alternative_to(const Solution& solution, const RolledBack& failure) {
        const resolver::Exclusion* excluded = learn_from(failure, solution, environment_);
        if (excluded == nullptr) {
            return std::nullopt;
        }
        try {
            Solution other = solve(place_.context, request_, environment_, sources_);
            const resolver::ResolvedPackage* next = other.resolution.find(excluded->name);
            reporter().warning(fmt::format("{} {} {}; trying {} instead", excluded->name, excluded->version,
                                           excluded->reason,
                                           next != nullptr ? next->version().to_string() : "a set without it"));
            return other;
        } catch (const base::Error& error) {
            if (error.kind() != base::ErrorKind::NotFound) {
                throw;
            }
            return std::nullopt;
        }
    }

    LockedEnvironment& place_;
    const Request& request_;
    const RepairOptions& repair_;
    spec::Target target_;
    EnvironmentState environment_;
    SourceBuilder sources_;
};

} // namespace

Changes install(LockedEnvironment& place, const Request& request, const RepairOptions& repair) {
    return Installation(place, request, repair).run();
}

Changes install(const Context& context, const env::Environment& environment, const Request& request,
                const ChangeOptions& options) {
    // The catalogue takes as long to parse as the environment to read.
    [[maybe_unused]] const auto parsing = std::async(std::launch::async, [&] {
        if (context.options().catalogue.empty()) {
            static_cast<void>(context.catalogue());
        }
    });
    const NoOpCache no_op(context, environment, request, options);
    if (no_op.replay()) {
        return {};
    }
    LockedEnvironment place(context, environment, options);
    return Installation(place, request, {}).run(&no_op);
}

} // namespace rwheel::ops
