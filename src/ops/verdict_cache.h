#pragma once

#include "ops/commit.h"

#include <optional>

namespace rwheel::ops {

/// Remembers that a set of wheels passed every check with one interpreter, GPU and driver, so that the next
/// environment made of them is usable at once. Only clean verdicts are kept: anything else is looked at again.
///
/// An entry is `verdicts-v1/HASH`, a JSON object that lists what was imported. It appears by rename.
class VerdictCache {
public:
    VerdictCache(const LockedEnvironment& place, const PreparedChange& change);

    [[nodiscard]] std::optional<env::Verdict> find() const;
    void keep(const env::Verdict& verdict) const;

private:
    /// Nothing if the environment holds packages of its own, whose files anyone may have edited.
    std::optional<base::Path> entry_;
};

} // namespace rwheel::ops
