#include "ops/change/solve.h"

#include "backend/solve/solve.h"
#include "base/text/format.h"
#include "ops/build/source_builder.h"
#include "ops/change/aliases.h"
#include "ops/records/index_pins.h"
#include "ops/stopwatch.h"

namespace rwheel::ops {

backend::Services services_of(const Context& context, resolver::SourceReader& sources) {
    const auto machine = [&context](bool ask_drivers) -> const gpu::Machine& {
        return ask_drivers ? context.machine() : context.machine_at_a_glance();
    };
    return {context.catalogue(), context.client(), sources, machine, context.reporter(), [](const auto&) {}};
}

Solution solve(const Context& context, const Request& request, const EnvironmentState& environment,
               SourceBuilder& sources) {
    backend::Services services = services_of(context, sources);
    services.expect_torch = std::bind_front(&SourceBuilder::expect_torch, &sources);
    Goal goal = environment.is_to_change && !request.goal.index_pin
                    ? with_index_pins(context, request, environment.installed, environment.state).goal
                    : request.goal;
    Solution solution =
        backend::solve(with_aliases(context, std::move(goal), environment), request.options, environment, services);
    for (const backend::UnsupportedSetting& setting : request.options.unsupported) {
        const resolver::ResolvedPackage* package = solution.resolution.find(setting.package);
        if (package != nullptr && package->artifact) {
            throw unsupported_setting(setting.origin).within(setting.package.to_string());
        }
    }
    if (request.goal.only_dependencies) {
        std::erase_if(solution.resolution.packages, [](const resolver::ResolvedPackage& it) { return it.requested; });
    }
    return solution;
}

Solution solve_as_step(const Context& context, const Request& request, const EnvironmentState& environment,
                       SourceBuilder& sources) {
    const Stopwatch stopwatch;
    context.reporter().activity("Resolving");
    Solution solution = solve(context, request, environment, sources);
    for (const backend::Message& message : solution.messages) {
        report(message, context.reporter());
    }
    context.reporter().step(
        fmt::format("Resolved {} in {}", base::counted(solution.resolution.packages.size(), "package"), stopwatch));
    return solution;
}

} // namespace rwheel::ops
