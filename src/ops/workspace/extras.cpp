#include "ops/workspace/extras.h"

#include "base/lists.h"

namespace rwheel::ops {

std::vector<spec::PackageName> with_implied_extras(std::vector<spec::PackageName> extras,
                                                   const spec::CoreMetadata& project,
                                                   const spec::MarkerEnvironment& environment) {
    for (std::size_t known = 0; known != extras.size();) {
        known = extras.size();
        for (const spec::Requirement& own : project.requirements) {
            if (own.name == project.name && own.marker.applies(environment, extras)) {
                base::add_each_once(extras, own.extras);
            }
        }
    }
    return extras;
}

} // namespace rwheel::ops
