#pragma once

#include "ops/backend/search.h"

#include <optional>

namespace rwheel::ops::backend {

/// The request with its pins and URLs of the torch set taken out, and torch pinned to `torch` in their place.
Request retargeted(const Job& job, const spec::Version& torch);

struct Nearest {
    Choice choice;
    Success success;
    spec::Version torch;
};

/// The solution for this machine's GPUs whose torch is closest to the one asked for: the same release if possible,
/// else the next newer, else the next older.
std::optional<Nearest> find_nearest(const Job& job, Search& search);

} // namespace rwheel::ops::backend
