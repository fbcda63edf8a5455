#include "ops/lock/fresh_solution.h"

namespace rwheel::ops {

Solution solve_afresh(const Context& context, const spec::Target& target, const Request& request,
                      resolver::SourceReader& sources, const std::map<spec::PackageName, spec::Version>& preferences) {
    const env::Installed nothing;
    const env::State blank;
    return solve_as_step(context, request,
                         {.target = target, .installed = nothing, .state = blank, .preferences = preferences}, sources);
}

} // namespace rwheel::ops
