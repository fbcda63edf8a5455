#pragma once

#include "backend/decide/inputs.h"

#include <functional>
#include <set>
#include <vector>

namespace rwheel::backend {

// Variants are distributions that install the same files, such as the OpenCVs. An environment gets one of each group,
// and a placeholder for each other that is asked for. A substitute is a variant that is taken before solving.

/// Each of these turns requirements on a package that has a substitute into requirements on the substitute.
void substitute_dependencies(const catalogue::Catalogue& catalogue, const catalogue::Situation& situation,
                             std::vector<resolver::Dependency>& dependencies);
void substitute_demands(const catalogue::Catalogue& catalogue, const catalogue::Situation& situation,
                        resolver::Problem& problem);

/// What another resolution would do better.
struct VariantChanges {
    /// Chosen variants whose files another has overwritten.
    std::set<spec::PackageName> overwritten;
    /// The limits that others set on a name, for the variant that substitutes for it.
    Demands limits;
};

/// The machine's GPUs, which are asked about only if a choice depends on them.
using RuntimeHere = std::function<catalogue::Runtime()>;

/// Leaves one variant of each group in the solution.
VariantChanges pick_variants(const Inputs& inputs, const catalogue::Situation& situation, const RuntimeHere& here,
                             Solution& solution);
/// `runtime` is that of `torch`, which may be null.
spec::PackageName best_variant(const Inputs& inputs, const catalogue::VariantGroup& group,
                               const std::vector<spec::PackageName>& rivals, const spec::CoreMetadata* torch,
                               catalogue::Runtime runtime, const RuntimeHere& here);

} // namespace rwheel::backend
