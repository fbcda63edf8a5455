#pragma once

#include "gpu/catalogue.h"
#include "resolver/policy.h"

#include <vector>

namespace rwheel::ops::backend {

/// What serves in the place of `name` here; null if the package itself does.
const gpu::Substitute* substitute_for(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                                      const spec::PackageName& name);

/// Each of these turns requirements on a package that has a substitute into requirements on the substitute.
void substitute_dependencies(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                             std::vector<resolver::Dependency>& dependencies);
void substitute_demands(const gpu::Catalogue& catalogue, const gpu::Situation& situation, resolver::Problem& problem);

/// Variants share a package's first two numbers at best, so `==3.7.0` becomes `==3.7.*`.
spec::SpecifierSet loosened(const spec::SpecifierSet& specifier);

} // namespace rwheel::ops::backend
