#pragma once

#include "resolver/projects.h"

namespace rwheel::resolver {

/// Says why each version of `package` that is newer than the chosen one was not taken.
std::vector<PassedOver> passed_over_for(const ResolvedPackage& package, const Resolution& resolution,
                                        Projects& projects);

} // namespace rwheel::resolver
