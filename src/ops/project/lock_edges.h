#pragma once

#include "ops/project/stale_lock.h"
#include "spec/uv_sources.h"

/// Under `lock-without-metadata`, uv.lock does not repeat what a project declared. Its edges must then meet that.
namespace rwheel::ops {

bool has_only_edges(const spec::UvLock::Package& locked);

/// The first package that the project needs on this platform and does not get from its edges, or gets and no longer
/// needs; empty if there is none.
std::string first_unlocked_need(const spec::UvLock& lock, const spec::UvLock::Package& locked,
                                const spec::PyProject& file, const spec::CoreMetadata& stated,
                                const std::vector<spec::UvSource>& sources, const LockInputs& inputs);

} // namespace rwheel::ops
