#include "ops/lock/fresh_solution.h"

#include "base/format.h"
#include "ops/stopwatch.h"

namespace rwheel::ops {

Solution solve_afresh(const Context& context, const spec::Target& target, const Request& request,
                      resolver::SourceReader& sources, const std::map<spec::PackageName, spec::Version>& preferences) {
    context.reporter().activity("Resolving");
    const Stopwatch stopwatch;
    const env::Installed nothing;
    const env::State blank;
    Solution solution =
        solve(context, request, {.target = target, .installed = nothing, .state = blank, .preferences = preferences},
              sources);
    context.reporter().step(
        fmt::format("Resolved {} in {}", base::counted(solution.resolution.packages.size(), "package"), stopwatch));
    return solution;
}

} // namespace rwheel::ops
