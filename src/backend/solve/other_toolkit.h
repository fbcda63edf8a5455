#pragma once

#include "backend/goal.h"
#include "backend/solution.h"

// A package that can use the GPU only beside some toolkits counts for more than the newest torch.
namespace rwheel::backend {

/// `goal` without the builds of torch beside which a package of `solution` cannot use the GPU. Nothing if its torch is
/// not one of those, or is there already.
std::optional<Goal> with_other_toolkit(const catalogue::Catalogue& catalogue, Goal goal, const Solution& solution,
                                       const env::Installed& installed);

/// Whether `other` uses the same GPU, and has cost nothing but torch's own set and what follows it.
bool is_as_good(const catalogue::Catalogue& catalogue, const Solution& other, const Solution& first);

/// Says why `other` does not have the torch of `first`, unless the resolver has.
void tell_other_toolkit(const Goal& goal, const Solution& first, Solution& other);

} // namespace rwheel::backend
