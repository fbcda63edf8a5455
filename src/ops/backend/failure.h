#pragma once

#include "ops/backend/retarget.h"

namespace rwheel::ops::backend {

/// Explains a search that found nothing, and names the next step: the nearest build, if there is one.
[[noreturn]] void throw_failure(const Job& job, const Choice& choice, const Search& search,
                                const std::optional<Nearest>& nearest);

} // namespace rwheel::ops::backend
