#pragma once

#include "ops/request.h"
#include "ops/workspace/workspace.h"

namespace rwheel::ops {

/// All that uv.lock is held against.
struct LockInputs {
    const Workspace& workspace;
    const Request& settings;
    spec::MarkerEnvironment here;
    /// `--prerelease`, in uv's words; nothing if it is not known.
    std::optional<std::string> prerelease;
    /// For a folder whose needs only its build backend can tell. With nothing from it, the lock's word is taken.
    std::function<std::optional<spec::CoreMetadata>(const spec::UvLock::Package&)> ask_backend;
};

/// How they differ from what the lock was made of, on any platform; empty if they do not.
std::string why_stale(const spec::UvLock& lock, const LockInputs& inputs);

/// `--resolution`, in uv's words.
std::string resolution_name(resolver::Preference preference);
/// The one that the lock was made with.
std::string resolution_name(const spec::UvLock& lock);

} // namespace rwheel::ops
