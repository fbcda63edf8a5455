#pragma once

#include "ops/change/trial.h"

#include <memory>

namespace rwheel::ops {

/// For each package of `trial` that lacks kernels for the card, puts another wheel or a build in its place if that does
/// no harm. Returns the verdict on the trial that is left.
env::Verdict verify_with_kernels(Installation& installation, std::unique_ptr<Trial>& trial);

/// For a plan: `solution` without the files that the cache shows to lack kernels, and the lacks that stay, which it
/// warns of. Nothing is fetched or built.
std::pair<Solution, std::vector<GpuLack>> plan_with_kernels(Installation& installation, Solution solution);

} // namespace rwheel::ops
