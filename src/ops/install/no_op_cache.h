#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/context.h"
#include "ops/solve.h"

#include <optional>

namespace rwheel::ops {

/// Remembers that a request needed no change, since launchers make the same ones at every start.
///
/// That holds for as long as the program, the interpreter, the installed records, the environment's state and the
/// GPUs are as they were. An answer that an index, a driver or a local source had a part in is never kept.
/// `settled-v1/HASH-OF-REQUEST` is JSON, written by rename: `situation` (a hash), `machine`, `packages`, `messages`,
/// `kept`.
class NoOpCache {
public:
    NoOpCache(const Context& context, const env::Environment& environment, const Request& request,
              const ChangeOptions& options);

    /// If the request is known to need no change, says again what was said then.
    [[nodiscard]] std::optional<Changes> replay() const;
    /// For a request that has just needed no change.
    void keep(const Solution& solution, const Changes& changes) const;

private:
    [[nodiscard]] std::string situation_now() const;

    const Context& context_;
    const env::Environment& environment_;
    /// Nothing where the request cannot be remembered.
    std::optional<base::Path> entry_;
    std::string situation_;
};

} // namespace rwheel::ops
