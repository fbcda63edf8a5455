#pragma once

#include "ops/change/trial.h"

#include <memory>

/// The search for files that have kernels for the card, where those of a solution have none. A file's code is read in
/// the store, so only the one that is found needs a trial, and none is fetched twice.
namespace rwheel::ops {

/// Replaces `trial` by one with other wheels, or else with builds for the card, if that passes its checks. Returns the
/// verdict on the one that is left in place.
env::Verdict verify_with_kernels(Installation& installation, std::unique_ptr<Trial>& trial);

/// For a plan: `solution` without the files that the cache shows to lack kernels. Nothing is fetched or built.
Solution without_known_lack_of_kernels(Installation& installation, Solution solution);

} // namespace rwheel::ops
