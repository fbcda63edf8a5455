#pragma once

#include "ops/backend/current.h"
#include "ops/backend/wishes.h"

namespace rwheel::ops::backend {

/// A request, with all that has been read from it and from the environment.
struct Job {
    Job(const Context& given_context, Request given_request, const EnvironmentState& surroundings);

    const Context& context;
    const gpu::Catalogue& catalogue;
    const EnvironmentState& around;
    spec::Os system;
    Request request;
    Wishes wishes;
    Current current;
    /// `--gpu`; else the targets that the environment remembers from an earlier one; else `auto`.
    gpu::GpuSpec gpu_spec;
    /// The packages whose URL dependencies have been moved into the request.
    std::set<spec::PackageName> hoisted;

    /// The same job for an edited request.
    [[nodiscard]] Job with(Request edited) const;
    /// A hold on torch holds its whole set.
    [[nodiscard]] bool is_held(const spec::PackageName& name) const;
    [[nodiscard]] bool may_retarget() const { return request.retarget.value_or(current.memory.retarget); }
    [[nodiscard]] bool upgrades_torch() const;
};

} // namespace rwheel::ops::backend
