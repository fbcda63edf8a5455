#pragma once

#include "ops/build/source_builder.h"
#include "ops/change/locked_environment.h"
#include "ops/change/plan.h"
#include "ops/records/extras.h"

namespace rwheel::ops {

/// One request on its way into one environment.
struct Installation {
    Installation(LockedEnvironment& place, Request given);

    /// What the request is solved against.
    [[nodiscard]] EnvironmentState environment() const;
    /// Without a word.
    [[nodiscard]] Solution solve(const Context& context);
    [[nodiscard]] Plan plan_for(const Solution& solution) const;
    [[nodiscard]] Changes changes_for(const Plan& plan, const Solution& solution) const;
    /// As the solution has it, or else as it is installed; null if it is absent.
    [[nodiscard]] const spec::CoreMetadata* metadata(const Solution& solution, const spec::PackageName& name) const;
    /// Whether other versions may be tried.
    [[nodiscard]] bool may_repair() const;
    /// The environment's, less the bounds that this request has overcome.
    [[nodiscard]] const env::State& state() const { return amended_state ? *amended_state : place.state; }

    LockedEnvironment& place;
    /// Once it has been solved, only what has not given way is left, so that no repair gives up more.
    Request request;
    spec::Target target;
    /// Off for what was chosen for another system or Python, which cannot be tried with this one.
    VerifyMode verification;
    /// Those that this one leaves standing.
    env::Requests earlier;
    Extras extras;
    SourceBuilder sources;
    /// Those that the application must be able to use, since a plug-in holds them back.
    env::Names held_back_by_plugins;
    /// The releases that have given way for lack of kernels. They are only reported, since another card may want them.
    std::vector<env::LearnedBound> kernel_cures;
    std::optional<env::State> amended_state;
};

/// Whether packages for `target` cannot run on `own`.
bool is_foreign(const spec::Target& target, const spec::Target& own);

} // namespace rwheel::ops
