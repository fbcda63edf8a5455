#pragma once

#include "ops/backend/backend.h"

#include <optional>

namespace rwheel::ops::backend {

/// A solution, with the backend that it is on. Its notes and warnings are in the resolution, not yet shown.
struct Success {
    Solution solution;
    /// Nothing if the request has no need of one.
    std::optional<Backend> backend;
};

/// Resolves the request if it can be done without taking torch or a companion from any index.
std::optional<Success> attempt_without_backend(const Job& job, resolver::SourceReader& sources);

/// Resolves the request on one backend, or throws `resolver::NoSolution`.
Success attempt(const Job& job, const Choice& choice, const Backend& backend, resolver::SourceReader& sources);

} // namespace rwheel::ops::backend
