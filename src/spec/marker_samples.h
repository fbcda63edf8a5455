#pragma once

#include "spec/marker.h"
#include "spec/specifier.h"

#include <vector>

namespace rwheel::spec {

/// Environments that may exist and in which `markers` come out differently, so that markers in different forms can be
/// compared by what they select. Each has one of `pythons` if that matters, and is otherwise like `here`.
std::vector<MarkerEnvironment> sample_environments(const std::vector<Marker>& markers, const MarkerEnvironment& here,
                                                   const SpecifierSet& pythons);

} // namespace rwheel::spec
