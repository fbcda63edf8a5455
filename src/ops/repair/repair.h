#pragma once

#include "ops/change/trial.h"

#include <memory>

namespace rwheel::ops {

/// Finishes an install whose `first` trial has findings. It looks for versions that cure them, and commits the best
/// that it finds. If that leaves something that forbids the change, it rolls back and throws.
Changes repair(Installation& installation, std::unique_ptr<Trial> first, const env::Verdict& verdict);

} // namespace rwheel::ops
